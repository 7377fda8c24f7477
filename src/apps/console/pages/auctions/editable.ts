import type { Market } from '../../shared/context.js';
import { FORMATS } from '../../shared/formats.js';
import type { AuctionRequest } from './explained.js';

/** A number that a what-if may change, and where it lies in a bid or an auction. */
export interface Editable {
  label: string;
  path: (string | number)[];
}

type Tree = Record<string | number, unknown>;

/** Wider tables cannot be worked with. The numbers beyond stay as they were. */
const EDITABLE_MAX = 12;

const at = (label: string, ...path: Editable['path']): Editable => ({ label, path });
const range = (count: number): number[] => [...Array(count).keys()];

export function valueAt(tree: unknown, path: Editable['path']): unknown {
  return path.reduce(
    (branch, key) => (branch && Object.hasOwn(branch, key) ? (branch as Tree)[key] : undefined),
    tree,
  );
}

/** A copy with one value changed. A list ends at its last value. */
export function withValue<Value>(tree: Value, [key, ...rest]: Editable['path'], value: unknown): Value {
  const changed = rest.length === 0 ? value : withValue(valueAt(tree, [key]), rest, value);
  if (typeof key === 'string') return { ...tree, [key]: changed };
  const list = Object.assign([...((tree ?? []) as unknown[])], { [key]: changed });
  return list.slice(0, list.findLastIndex((entry) => entry !== undefined) + 1) as Value;
}

export function editablesOf(
  market: Market,
  request: AuctionRequest,
): { auction: Editable[]; bid: Editable[] } {
  const { auction, bid } = allEditables(market, request);
  return { auction: auction.slice(0, EDITABLE_MAX), bid: bid.slice(0, EDITABLE_MAX) };
}

function allEditables(market: Market, request: AuctionRequest): ReturnType<typeof editablesOf> {
  const ofBids = (field: string): object[] => request.bids.map((bid) => valueAt(bid, [field]) ?? []);
  const longest = (field: string): number =>
    Math.max(0, ...ofBids(field).map((list) => (list as unknown[]).length));
  const floor = at('Floor', 'floor');
  switch (FORMATS[market.format!].family) {
    case 'single-price':
      return {
        auction: [floor, at('Winners allowed', 'slots'), at('Signal for all bids', 'signal')],
        bid: [at('Bid', 'price'), at('Signal', 'signal'), at('Quality', 'quality')],
      };
    case 'multi-unit':
      return {
        auction: [at('Units for sale', 'units'), floor],
        bid: [
          ...range(longest('steps')).flatMap((step) => [
            at(`Price ${step + 1}`, 'steps', step, 'price'),
            at(`Quantity ${step + 1}`, 'steps', step, 'quantity'),
          ]),
          ...range(longest('steps') > 0 ? longest('ladder') : Math.max(3, longest('ladder'))).map((unit) =>
            at(`Unit ${unit + 1}`, 'ladder', unit),
          ),
        ],
      };
    case 'bundles': {
      const names = new Set([...(market.bundles ?? market.items!), ...ofBids('values').flatMap(Object.keys)]);
      return { auction: [floor], bid: [...names].map((name) => at(name, 'values', name)) };
    }
    case 'procurement':
      return {
        auction: (valueAt(request, ['lots']) as { id: string }[]).map(({ id }, lot) =>
          at(`Units of ${id}`, 'lots', lot, 'quantity'),
        ),
        bid: [
          at('Price', 'price'),
          at('Capacity', 'capacity'),
          ...Object.keys(market.attributes ?? {}).map((name) => at(name, 'attributes', name)),
        ],
      };
  }
}

/** Something to start from in a market that has had no auction. */
export function exampleAuction(market: Market): AuctionRequest {
  const each = (names: string[], value: (name: string) => number): Record<string, number> =>
    Object.fromEntries(names.map((name) => [name, value(name)]));
  const bidsWith = <Fields>(fields: (price: number) => Fields): (Fields & { bidder: string })[] =>
    [3, 2]
      .slice(0, market.bidders)
      .map((price, place) => ({ bidder: `Bidder ${place + 1}`, ...fields(price) }));
  const id = 'what-if';
  switch (FORMATS[market.format!].family) {
    case 'single-price':
      return { id, bids: bidsWith((price) => ({ price })) };
    case 'multi-unit':
      return { id, units: 3, bids: bidsWith((price) => ({ ladder: [price, price / 2] })) };
    case 'bundles':
      return {
        id,
        bids: bidsWith((price) => ({ values: each(market.bundles ?? market.items!, () => price) })),
      };
    case 'procurement': {
      const attributes = each(
        Object.keys(market.attributes ?? {}),
        (name) => market.attributes![name].target,
      );
      return {
        id,
        lots: [{ id: 'the lot', quantity: 100 }],
        bids: bidsWith((price) => ({ price: (market.maxUnitPrice! * price) / 4, attributes })),
      };
    }
  }
}
