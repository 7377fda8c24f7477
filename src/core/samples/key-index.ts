/** Numbers auction keys in the order first seen. A `Map` would box each double, and pause to rehash as it grew. */
export class KeyIndex {
  size = 0;
  private readonly keys: Float64Array;
  /** Open addressing: 0 is a free slot, and k is `keys[k - 1]`. */
  private readonly slots: Uint32Array;

  constructor(capacity: number) {
    this.keys = new Float64Array(capacity);
    this.slots = new Uint32Array(2 ** Math.ceil(Math.log2(capacity * 1.5 + 2)));
  }

  /** The key's number, which is new if the key is. */
  add(key: number): number {
    const slot = this.slotOf(key);
    if (this.slots[slot] === 0) {
      this.keys[this.size] = key;
      this.slots[slot] = ++this.size;
    }
    return this.slots[slot] - 1;
  }

  /** -1 for a key that was never added. */
  indexOf(key: number): number {
    return this.slots[this.slotOf(key)] - 1;
  }

  private slotOf(key: number): number {
    const { keys, slots } = this;
    const mask = slots.length - 1;
    // Keys are hashes, so their low bits are already spread.
    let slot = key & mask;
    while (slots[slot] !== 0 && keys[slots[slot] - 1] !== key) slot = (slot + 1) & mask;
    return slot;
  }
}
