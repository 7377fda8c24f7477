import { createHash, createHmac } from 'node:crypto';
import { invalid, Problem } from '../../../base/problem.js';
import { sum } from '../../../base/statistics.js';
import type { Commitment } from '../../../contracts/format.js';
import type { BundleOutcome } from './request.js';

/** A seed stays secret this long past its period, in case another replica's clock is behind. */
const REVEAL_DELAY_MS = 2_000;

const PERIODS_LISTED = { ahead: 2, behind: 24 };

/** The period that holds a time, or one that many periods later. */
export function periodAt(nowMs: number, periodSeconds: number, later = 0): string {
  return `${(Math.floor(nowMs / 1000 / periodSeconds) + later) * periodSeconds}-${periodSeconds}`;
}

/** The periods whose commitments are listed when none is asked for, newest first. */
export function periodsAround(nowMs: number, periodSeconds: number): string[] {
  const { ahead, behind } = PERIODS_LISTED;
  return Array.from({ length: ahead + 1 + behind }, (_, at) => periodAt(nowMs, periodSeconds, ahead - at));
}

export function spanOf(period: string): Pick<Commitment, 'startsAtMs' | 'endsAtMs'> {
  const [startSeconds, seconds] = period.split('-').map(Number);
  return { startsAtMs: startSeconds * 1000, endsAtMs: (startSeconds + seconds) * 1000 };
}

export function commitmentTo(secret: string, period: string, nowMs: number): Commitment {
  const { startsAtMs, endsAtMs } = spanOf(period);
  const { seed, hash } = seedOf(secret, period);
  const isOver = nowMs >= endsAtMs + REVEAL_DELAY_MS;
  return {
    period,
    startsAtMs,
    endsAtMs,
    hash,
    seed: isOver ? seed.toString('hex') : null,
  };
}

/** Picks the winners of a lottery, and names the seed that picked them. */
export function drawLottery(
  auctionId: string,
  lottery: BundleOutcome['lottery'],
  secret: string,
  period: string,
): BundleOutcome {
  const { seed, hash } = seedOf(secret, period);
  return {
    winners: lottery[drawnIndex(seed, auctionId, lottery)].winners,
    lottery,
    draw: { period, commitment: hash },
  };
}

/** Returns the entry of the lottery that was drawn, or throws a problem that says which check failed. */
export function verifyDraw(
  answer: BundleOutcome & { id: string },
  published?: { hash: string; seed: string },
): number {
  const failure = (why: string): Problem => invalid(`the draw does not check out: ${why}`);
  const seed = Buffer.from(published?.seed ?? '', 'hex');
  if (answer.draw || answer.lottery.length > 1) {
    if (hashOf(seed) !== published?.hash.toLowerCase())
      throw failure('the seed does not match the commitment');
    if (hashOf(seed) !== answer.draw?.commitment) throw failure('the auction names another commitment');
  }
  const probabilities = answer.lottery.map(({ probability }) => probability);
  if (probabilities.some((share) => share < 0) || sum(probabilities) !== 1) {
    throw failure('the probabilities of the lottery do not add up to 1');
  }
  const drawn = drawnIndex(seed, answer.id, answer.lottery);
  if (JSON.stringify(listed(answer.lottery[drawn].winners)) !== JSON.stringify(listed(answer.winners))) {
    throw failure(`the seed draws lottery[${drawn}], whose winners are not those of the auction`);
  }
  return drawn;
}

let latest: { secret: string; period: string; seed: Buffer; hash: string } | undefined;

function seedOf(secret: string, period: string): { seed: Buffer; hash: string } {
  if (latest?.secret === secret && latest.period === period) return latest;
  const seed = createHmac('sha256', secret).update(`draw ${period}`).digest();
  latest = { secret, period, seed, hash: hashOf(seed) };
  return latest;
}

function hashOf(seed: Buffer): string {
  return createHash('sha256').update(seed).digest('hex');
}

function listed(winners: BundleOutcome['winners']): unknown[] {
  return winners.map(({ bidder, items, payment }) => [bidder, items, payment]);
}

/** The bids enter through the lottery, so a bidder can check a draw without seeing the others' bids. */
function drawnIndex(seed: Buffer, auctionId: string, lottery: BundleOutcome['lottery']): number {
  const message = JSON.stringify([
    auctionId,
    lottery.map(({ probability, winners }) => [probability, listed(winners)]),
  ]);
  let point = createHmac('sha256', seed).update(message).digest().readUIntBE(0, 6) / 2 ** 48;
  return lottery.findIndex(({ probability }) => (point -= probability) < 0);
}
