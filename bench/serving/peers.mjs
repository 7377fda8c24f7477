// The two baselines. Usage: node peers.mjs bare | usual DATABASE_URL. Each sends its port to its parent.
import { createServer } from 'node:http';

function secondPrice({ id, bids }) {
  let [best, second] = [{ price: -1 }, 0];
  for (const bid of bids) {
    second = Math.max(second, Math.min(bid.price, best.price));
    if (bid.price > best.price) best = bid;
  }
  return { id, winners: [{ bidder: best.bidder, payment: second }], model: null, holdout: false };
}

/** Parses the body and answers. It checks nothing and stores nothing. */
function bare() {
  return createServer((request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const answer = JSON.stringify(secondPrice(JSON.parse(Buffer.concat(chunks).toString())));
      response.writeHead(200, {
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(answer),
      });
      response.end(answer);
    });
  });
}

/** Nest on Express, ValidationPipe, and one Prisma `create` for each auction. */
async function usual(connectionString) {
  const { Body, Controller, HttpCode, Module, Post, ValidationPipe } = await import('@nestjs/common');
  const { NestFactory } = await import('@nestjs/core');
  const { PrismaPg } = await import('@prisma/adapter-pg');
  const { Type } = await import('class-transformer');
  const { IsArray, IsNumber, IsOptional, IsString, Min, ValidateNested } = await import('class-validator');
  const { PrismaClient } = await import('../../dist/platform/database/generated/client.js');
  const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString }) });

  class Bid {}
  class Auction {}
  Reflect.decorate([IsString()], Bid.prototype, 'bidder');
  Reflect.decorate([IsNumber(), Min(0)], Bid.prototype, 'price');
  Reflect.decorate([IsOptional(), IsNumber()], Bid.prototype, 'signal');
  Reflect.decorate([IsString()], Auction.prototype, 'id');
  Reflect.decorate([IsOptional(), IsNumber(), Min(0)], Auction.prototype, 'floor');
  Reflect.decorate([IsArray(), ValidateNested({ each: true }), Type(() => Bid)], Auction.prototype, 'bids');

  // A row for each auction, as the first release had, is what the usual stack would write.
  const unused = {
    marketId: 0,
    settingsVersion: 0,
    model: 0,
    arm: 0,
    signalBand: 0,
    bidCount: 0,
    winnerCount: 1,
    test: false,
    revenueMicros: 0,
    gainMicros: 0,
    shadowLiftMicros: 0,
    trace: '',
  };
  class Auctions {
    async create(auction) {
      const answer = secondPrice(auction);
      await prisma.unconvertedAuction.create({
        data: { ...unused, id: auction.id, request: JSON.stringify(auction), answer: JSON.stringify(answer) },
      });
      return answer;
    }
  }
  const method = Object.getOwnPropertyDescriptor(Auctions.prototype, 'create');
  Body(new ValidationPipe({ expectedType: Auction, whitelist: true, transform: true }))(
    Auctions.prototype,
    'create',
    0,
  );
  Reflect.decorate([Post(), HttpCode(200)], Auctions.prototype, 'create', method);
  Controller('v1/markets/:market/auctions')(Auctions);
  class App {}
  Module({ controllers: [Auctions] })(App);
  return (await (await NestFactory.create(App, { logger: false })).init()).getHttpServer();
}

const [kind, databaseUrl] = process.argv.slice(2);
const server = kind === 'bare' ? bare() : await usual(databaseUrl);
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
