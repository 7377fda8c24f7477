/** Finds the rows of a quote sheet that give one lump sum for several lots, such as "Gloves + Masks" or "All lots". */
import { problemAt, shown } from '../../../files/logs/options.js';
import type { SheetBid } from './quote-bids.js';
import { nameKey } from './quote-sheet.js';

const ALL_LOTS = /^(all|both)( (the )?(lots|items|products))?$/;
const SEPARATOR = /\s*(?:[+&,;/]|\band\b)\s*/;

/** The lots that a name lists, if it lists several. "Lots 1 and 2" lists "Lot 1" and "Lot 2", or "1" and "2". */
function lotsListed(name: string, lots: Map<string, string>): (string | undefined)[] {
  const key = nameKey(name);
  const pieces = key.split(SEPARATOR).filter(Boolean);
  const lotOf = (piece: string): string | undefined => {
    const bare = piece.replace(/^(lot|item)s? /, '');
    return [piece, bare, `lot ${bare}`, `item ${bare}`].map((guess) => lots.get(guess)).find(Boolean);
  };
  const listed: (string | undefined)[] = [];
  // A lot's own name may hold a separator, so the longest run of pieces that names one is taken.
  for (let from = 0; from < pieces.length;) {
    const runOf = (to: number): string | undefined =>
      to - from < pieces.length ? lotOf(pieces.slice(from, to).join('+')) : undefined;
    let to = pieces.length;
    while (to > from + 1 && !runOf(to)) to--;
    listed.push(runOf(to));
    from = to;
  }
  return listed;
}

/** The lots of each name that stands for a package. `names` are all that the lot column holds. */
export function packagesAmong(names: string[], bids: SheetBid[]): Map<string, string[]> {
  const lots = new Map(names.map((name) => [nameKey(name).split(SEPARATOR).join('+'), name]));
  const priced = new Set(bids.filter(({ bid }) => bid.price !== undefined).map(({ bid }) => bid.lot));
  const packages = new Map<string, string[]>();
  const lumpSums = new Map(bids.filter(({ bid }) => !priced.has(bid.lot)).map((row) => [row.bid.lot!, row]));
  for (const [name, { lines }] of lumpSums) {
    const listed = lotsListed(name, lots);
    const known = [...new Set(listed.filter((lot) => lot !== undefined))];
    if (known.length > 1 && !listed.includes(undefined)) packages.set(name, known);
    else if (known.length > 1 || (known.length > 0 && name.includes('+')))
      throw problemAt(
        lines[0],
        `${shown(name)} reads like a package, but not all of its lots have a row of their own. Add those rows, or rename it`,
      );
  }
  const isAll = (name: string): boolean => lumpSums.has(name) && ALL_LOTS.test(nameKey(name));
  const single = names.filter((name) => !packages.has(name) && !isAll(name));
  if (single.length > 0) for (const name of names.filter(isAll)) packages.set(name, single);
  return packages;
}

/** A package's row becomes a bid for each of its lots. The first has the lump sum and the charge. */
export function withPackages(bids: SheetBid[], packages: Map<string, string[]>): SheetBid[] {
  return bids.flatMap(({ bid, lines }) => {
    const lots = packages.get(bid.lot!);
    if (!lots) return { bid, lines };
    if (bid.capacity !== undefined)
      throw problemAt(lines[0], `${shown(bid.lot!)} is a package of whole lots, so leave its capacity empty`);
    const { bidder, attributes } = bid;
    const name = `line ${lines[0]}`;
    return lots.map((lot, at) => ({
      bid: { ...(at === 0 ? bid : { bidder, attributes }), lot, package: name },
      lines,
    }));
  });
}
