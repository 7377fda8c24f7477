import { setFlagsFromString } from 'node:v8';

/** For the serving process alone. V8's defaults suit a machine that has only one thing to do. */
export function keepMemoryLean(): void {
  // Optimising Prisma's WebAssembly only speeds up queries that are off the bid path. It added 20 MB to the peak.
  setFlagsFromString('--no-wasm-tier-up');
  setFlagsFromString('--no-wasm-dynamic-tiering');
  // Requests outlive a scavenge while they wait for their commit, and V8 would take all their kind to be long-lived.
  // In batches that took a quarter more CPU for each auction.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // On a large machine the heap otherwise grows to four times what is live before it is collected. That added 30 MB.
  setFlagsFromString('--heap-growing-percent=75');
}
