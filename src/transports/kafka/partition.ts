const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

/** The partition that Kafka's Java client gives a key, by MurmurHash2. kafkajs's own takes longer than an auction. */
export function partitionOf(key: Buffer, partitionCount: number): number {
  const wholeBytes = key.length & ~3;
  let hash = SEED ^ key.length;
  for (let at = 0; at < wholeBytes; at += 4) {
    const word = Math.imul(key.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (wholeBytes < key.length)
    hash = Math.imul(hash ^ key.readUIntLE(wholeBytes, key.length - wholeBytes), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitionCount;
}
