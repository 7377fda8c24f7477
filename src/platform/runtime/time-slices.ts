/** After this long the event loop has its turn, to take the database's answers and to refuse what does not fit. */
const SLICE_MS = 2;

const waiting: (() => void)[] = [];

/** Runs tasks in order, once this turn's sockets are read. A task must not throw. */
export function inTimeSlice(task: () => void): void {
  if (waiting.push(task) === 1) setImmediate(runSlice);
}

function runSlice(): void {
  const endsMs = performance.now() + SLICE_MS;
  let done = 0;
  do waiting[done++]();
  while (done < waiting.length && performance.now() < endsMs);
  waiting.splice(0, done);
  if (waiting.length > 0) setImmediate(runSlice);
}
