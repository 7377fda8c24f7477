import type { Profiler } from 'node:inspector';
import type { Cost } from './player.js';

/** The functions that were running for an eighth or more of a stall, outermost first. */
export function culpritsOf({ nodes, samples, timeDeltas, startTime }: Profiler.Profile, stall: Cost) {
  const parents = new Map(nodes.flatMap((node) => (node.children ?? []).map((id) => [id, node] as const)));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const counts = new Map<string, number>();
  let [atMicros, total] = [startTime, 0];
  for (const [at, id] of samples!.entries()) {
    atMicros += timeDeltas![at];
    if (atMicros < stall.fromMicros || atMicros > stall.toMicros) continue;
    total++;
    const names = new Set<string>();
    for (let node = byId.get(id)!; parents.has(node.id); node = parents.get(node.id)!) {
      const { functionName, url } = node.callFrame;
      if (functionName && !url.startsWith('node:')) names.add(functionName);
    }
    for (const name of [...names].reverse()) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return [...counts]
    .filter(([, count]) => count >= total / 8)
    .map(([name, count]) => `${name} ${Math.round((100 * count) / total)}%`)
    .join(', ');
}
