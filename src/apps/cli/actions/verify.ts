import { json } from 'node:stream/consumers';
import { type Static, Type } from '@sinclair/typebox';
import { invalid, messageOf, Problem } from '../../../core/base/problem.js';
import { checkerFor } from '../../../core/base/schema.js';
import { verifyDraw } from '../../../core/formats/bundles/mechanisms/draw.js';
import { BundleOutcome } from '../../../core/formats/bundles/mechanisms/request.js';
import { unwrap } from '../../client/index.js';
import { serverClient } from '../shared/client.js';
import { openInput } from '../shared/files.js';
import type { MarketFlags } from '../shared/flags.js';
import { printResult } from '../shared/output.js';

type Flags = Omit<MarketFlags, 'market'> & { market?: string; commitment?: string; seed?: string };

const Answer = Type.Object({ id: Type.String(), ...BundleOutcome.properties });
const checkAnswer = checkerFor(Answer);

export async function verifyAuction(auction: string, flags: Flags): Promise<void> {
  const answer = await readAnswer(auction, flags);
  const { id, draw, lottery, winners } = answer;
  const drawn = verifyDraw(
    answer,
    draw && {
      hash: flags.commitment ?? draw.commitment,
      seed: flags.seed ?? (await fetchSeed(draw.period, flags)),
    },
  );
  const { probability } = lottery[drawn];
  printResult(flags, { id, verified: true, drawn, probability, winners }, [
    !draw
      ? `Verified: auction ${id} had one possible outcome, so nothing was drawn.`
      : `Verified: the seed matches the commitment, and draws outcome ${drawn + 1} of ${lottery.length}, whose chance was ${probability}.`,
    draw &&
      !flags.commitment && {
        warning: `The commitment came with the answer. Check that ${draw.commitment} is the hash published before period ${draw.period}, or give that as --commitment.`,
      },
    {
      columns: ['Winner', 'Items', 'Payment'],
      rows: winners.map(({ bidder, items, payment }) => [bidder, items.join(', '), String(payment)]),
    },
  ]);
}

async function readAnswer(auction: string, flags: Flags): Promise<Static<typeof Answer>> {
  const document = flags.market
    ? await unwrap(
        serverClient(flags).GET('/v1/markets/{market}/auctions/{id}', {
          params: { path: { market: flags.market, id: auction } },
        }),
      )
    : await json(await openInput(auction)).catch(() => {
        throw new Problem('invalid-file', `${auction} is not JSON`);
      });
  try {
    return checkAnswer(document);
  } catch (error) {
    throw invalid(`${auction} is not the answer of a bundles auction: ${messageOf(error)}`);
  }
}

async function fetchSeed(period: string, flags: Flags): Promise<string> {
  if (!flags.market) throw invalid(`give --seed: the one published for period ${period}`);
  const params = { path: { market: flags.market }, query: { period } };
  const { commitments } = await unwrap(
    serverClient(flags).GET('/v1/markets/{market}/commitments', { params }),
  );
  const [{ seed, endsAt }] = commitments;
  if (seed === null)
    throw new Problem('wrong-state', `the seed is secret until its period ends, at ${endsAt}`);
  return seed;
}
