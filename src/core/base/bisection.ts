/** The lowest whole number above `fails` that passes, given one that `passes`. The test must never go back to failing. */
export function lowestPassing(fails: number, passes: number, test: (value: number) => boolean): number {
  let [low, high] = [fails, passes];
  while (high - low > 1) {
    const middle = low + Math.floor((high - low) / 2);
    if (test(middle)) high = middle;
    else low = middle;
  }
  return high;
}
