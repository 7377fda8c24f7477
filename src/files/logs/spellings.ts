/** A column with more names than this holds ids, which programs write and do not mistype. */
const NAMES_WATCHED_MAX = 5000;

/** Watches one column for names that differ only in case, or in width as Ｌｏｔ does from Lot. */
export class NameSpellings {
  /** The first two spellings found of one name, while they count as two. */
  clash: [string, string] | undefined;
  private readonly firstByLowerCase = new Map<string, string>();
  private readonly firsts = new Set<string>();

  constructor(private readonly ignoresCase: boolean) {}

  /** The name as it is, or in its first spelling if case is ignored. */
  of(name: string): string {
    const isWatching = this.ignoresCase || (!this.clash && this.firsts.size < NAMES_WATCHED_MAX);
    if (!isWatching || this.firsts.has(name)) return name;
    const first = this.firstByLowerCase.get(foldedOf(name));
    if (first === undefined) {
      // V8 keeps a substring as a view of its parent, so without a copy the whole file would stay in memory.
      const copy = Buffer.from(name).toString();
      this.firstByLowerCase.set(foldedOf(copy), copy);
      this.firsts.add(copy);
    } else if (this.ignoresCase) return first;
    else this.clash = [first, name];
    return name;
  }
}

function foldedOf(name: string): string {
  return name.replace(/[！-～]/g, (wide) => wide.normalize('NFKC')).toLowerCase();
}
