import type { IncomingMessage } from 'node:http';
import { Controller, Get, Req, Res } from '@nestjs/common';
import { ApiParam } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { PUBLIC_URL } from '../../core/formats/single-price/terms/request.js';
import { KEYLESS } from '../../platform/auth/caller.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { EventsService } from '../../service/events/events.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { ExchangeMarket } from './told-floors.js';

/** One transparent pixel. */
const GIF = Buffer.from('R0lGODlhAQABAIAAAAAAAAAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==', 'base64');

const HEADERS = {
  'cache-control': 'no-store',
  // No cookie gives any right here, so any page may call.
  'access-control-allow-origin': '*',
  'cross-origin-resource-policy': 'cross-origin',
};

/** `protocol` is what Fastify read from a trusted proxy's header. */
export type Addressed = Pick<IncomingMessage, 'headers' | 'socket'> & { protocol?: string };

/**
 * What a winner's token is appended to. Without `publicUrl` it is the address that the caller used, which is safe to
 * take on trust since the answer goes to that caller alone.
 */
export function impressionsAddressOf(
  { name, settings }: ExchangeMarket,
  { headers, protocol, socket }: Addressed,
): string {
  const isSecure = protocol === 'https' || headers['x-forwarded-proto'] === 'https';
  let base = settings.publicUrl ?? `${isSecure ? 'https' : 'http'}://${headers.host ?? ''}`;
  if (!PUBLIC_URL.test(base)) base = `http://localhost:${socket.localPort}`;
  return `${base.replace(/\/$/, '')}/v1/markets/${name}/impressions/`;
}

@Controller('v1/markets/:market/impressions')
export class ImpressionsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly events: EventsService,
  ) {}

  @Get(':token')
  @ApiParam({ name: 'market', type: String })
  @ApiParam({ name: 'token', type: String })
  @Endpoint({
    right: 'public',
    summary: "Record the impression of a winning bid. This is the bid's `ext.impressionUrl`",
  })
  async record(
    @Req() { method, params }: FastifyRequest<{ Params: { market: string; token: string } }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    reply.headers(HEADERS);
    const market = await this.markets.get(params.market);
    // Link checkers and creative scanners send HEAD, which shows nobody an ad.
    if (method === 'GET') {
      const request = { type: 'impression', token: params.token } as const;
      const [answer] = await this.events.record([{ market, request, caller: KEYLESS }]);
      if (answer instanceof Problem) throw answer;
    }
    reply.type('image/gif').send(GIF);
  }
}
