import { fieldsOf, isObject, type JsonObject, textOf } from './json.js';

export interface SupplyChainNode {
  /** The exchange's domain. */
  asi: string;
  /** The seller's id in the exchange's sellers.json. */
  sid: string;
  rid: string;
  hp: 1;
}

/**
 * A request's `source` and `ext` with the exchange's node at the end of the chain, which stays in each place that it came in:
 * those of OpenRTB 2.6, 2.5 and 2.4. A reseller that adds no node must not pass the chain on, so without one it is removed.
 */
export function withNode(
  { source, ext }: { source: unknown; ext: unknown },
  node: SupplyChainNode | undefined,
  ownChain?: unknown,
): { source: unknown; ext: unknown } {
  const places = [source, fieldsOf(source).ext, ext].map((holder) => fieldsOf(holder).schain ?? undefined);
  const [in26, in25, in24] = places.map((chain) => chain !== undefined);
  const received = ownChain ?? places.find((chain) => chain !== undefined);
  if (received === undefined && !node) return { source, ext };
  const schain = node && extended(received, node);
  const told = { ...fieldsOf(source) };
  if (in26 || !in25) told.schain = schain;
  if (in25) told.ext = { ...fieldsOf(told.ext), schain };
  return { source: told, ext: in24 ? { ...fieldsOf(ext), schain } : ext };
}

/** With no chain, the publisher sells directly. One that cannot be read hides earlier sellers, so the new chain is incomplete. */
function extended(chain: unknown, node: SupplyChainNode): JsonObject {
  if (!isObject(chain) || !Array.isArray(chain.nodes))
    return { ver: '1.0', complete: chain === undefined ? 1 : 0, nodes: [node] };
  // Publishers often write their exchange's node themselves.
  const { asi, sid } = fieldsOf(chain.nodes.at(-1));
  const hasNode = typeof asi === 'string' && asi.toLowerCase() === node.asi && textOf(sid) === node.sid;
  return { ver: '1.0', complete: 0, ...chain, nodes: hasNode ? chain.nodes : [...chain.nodes, node] };
}
