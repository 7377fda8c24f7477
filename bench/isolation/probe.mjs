// Loaded into the service. It reports, on SIGUSR2, the most CPU time that one round of the event loop has taken since
// the last report. The kernel counts that for the thread alone, so waiting for a busy machine does not add to it.
import { openSync, readSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { isMainThread } from 'node:worker_threads';

const TICK_MS = 4;
const TICKS_PER_MEMORY_READING = 8;

function watch() {
  const [file, text] = [openSync('/proc/thread-self/schedstat'), Buffer.alloc(64)];
  const now = () => ({
    cpuMs: parseInt(text.toString('latin1', 0, readSync(file, text, 0, 64, 0))) / 1e6,
    micros: Number(process.hrtime.bigint() / 1000n),
  });
  let [last, ticks, cost] = [now(), 0, { stallMs: 0, megabytes: 0 }];
  const tick = () => {
    const [from, to] = [last, (last = now())];
    const stallMs = to.cpuMs - from.cpuMs;
    if (stallMs > cost.stallMs)
      Object.assign(cost, { stallMs, fromMicros: from.micros, toMicros: to.micros });
    if (ticks++ % TICKS_PER_MEMORY_READING === 0 || stallMs > 2 * TICK_MS)
      cost.megabytes = Math.max(cost.megabytes, process.memoryUsage.rss() / 2 ** 20);
  };
  setInterval(tick, TICK_MS).unref();
  process.on('SIGUSR2', () => {
    ticks = 0;
    tick();
    console.log(`probe ${JSON.stringify(cost)}`);
    cost = { stallMs: 0, megabytes: 0 };
  });
}

/** Node's own `--cpu-prof` would slow the other threads too. */
function profile(path) {
  const session = new Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.setSamplingInterval', { interval: 10_000 });
  session.post('Profiler.start');
  process.on('exit', () =>
    session.post('Profiler.stop', (_, result) => writeFileSync(path, JSON.stringify(result.profile))),
  );
}

if (isMainThread && process.argv.includes('serve')) {
  if (process.env.PROFILE_PATH) profile(process.env.PROFILE_PATH);
  watch();
}
