/** Says that it has started, and then holds its thread until it is let go. */
export function hold({ state }) {
  Atomics.store(state, 0, 1);
  Atomics.wait(state, 1, 0);
}
