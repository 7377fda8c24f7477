import { setFlagsFromString } from 'node:v8';

/** For the serving process alone. V8's defaults suit a machine that has only one thing to do. */
export function keepMemoryLean(): void {
  // Optimising Prisma's WebAssembly takes 85 MB and a second of CPU, to speed up queries that are off the bid path.
  setFlagsFromString('--no-wasm-tier-up');
  setFlagsFromString('--no-wasm-dynamic-tiering');
  // Requests outlive a scavenge while they wait for their commit, and V8 would take all their kind to be long-lived.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // On a large machine the heap otherwise grows to four times what is live before it is collected.
  setFlagsFromString('--heap-growing-percent=75');
}

/**
 * On a large machine Node 24 lets the young generation take 100 MB more than Node 20 does, for no gain here. Its size
 * is fixed at start, so where Node can, and the operator has not chosen one, the process starts again in place.
 */
export function restartWithSmallYoungGeneration(): void {
  const { execve, execPath, execArgv, argv, env } = process as NodeJS.Process & {
    execve?: (file: string, args: string[], env: NodeJS.ProcessEnv) => never;
  };
  const isChosen = /max.semi.space.size/.test(`${execArgv.join()} ${env.NODE_OPTIONS}`);
  // A channel to a parent would not outlive it.
  if (isChosen || process.send || process.platform === 'win32') return;
  execve?.(execPath, [execPath, '--max-semi-space-size=16', ...execArgv, ...argv.slice(1)], env);
}
