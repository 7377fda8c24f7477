import type { Format } from '../../core/contracts/format.js';
import { type Claim, ThreadPool } from '../../platform/runtime/thread-pool.js';
import { VIEWS } from './views.worker.js';

const THREADS = new ThreadPool(new URL('views.worker.js', import.meta.url));

type Views = typeof VIEWS;

/** A large view is written on another thread, and comes back as bytes. */
export async function writeView<Name extends keyof Views>(
  name: Name,
  task: Parameters<Views[Name]>[0],
  isLarge: boolean,
  claim: Claim,
): Promise<string | Buffer> {
  if (!isLarge) return VIEWS[name](task as never);
  const { buffer, byteOffset, length } = await THREADS.run<Uint8Array>('encoded', { name, task }, claim);
  return Buffer.from(buffer, byteOffset, length);
}

/** Explaining this much takes a few milliseconds. */
export const LARGE_AUCTION_CHARACTERS = 16 * 1024;
/** The same, with the causes of each loss and the prices that would have won. */
const LARGE_IN_DETAIL_CHARACTERS = 2 * 1024;

export function isLargeInDetail({ explainsByTrials = false }: Format, characters: number): boolean {
  return explainsByTrials || characters > LARGE_IN_DETAIL_CHARACTERS;
}
