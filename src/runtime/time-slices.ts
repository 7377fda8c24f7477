/** After this long the event loop has its turn, to take the database's answers and to refuse what does not fit. */
const SLICE_MS = 2;

const waiting: (() => void)[] = [];
let behindAtMs = -Infinity;

/** Runs `task` in order, once this turn's sockets are read. Like tasks run together find their code in the cache. */
export function inTimeSlice(task: () => void): void {
  if (waiting.push(task) === 1) setImmediate(runSlice);
}

/** Whether a slice has lately ended with tasks left over. */
export function wasBehindWithin(ms: number): boolean {
  return performance.now() - behindAtMs < ms;
}

function runSlice(): void {
  const endsMs = performance.now() + SLICE_MS;
  let done = 0;
  do waiting[done++]();
  while (done < waiting.length && performance.now() < endsMs);
  waiting.splice(0, done);
  if (waiting.length === 0) return;
  behindAtMs = endsMs;
  setImmediate(runSlice);
}
