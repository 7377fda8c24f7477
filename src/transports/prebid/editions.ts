import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { getOrCreate } from '../../core/base/groups.js';
import { hashText } from '../../core/base/hash.js';
import type { ImportedFloors, RateOf } from '../../core/formats/single-price/first-price/imported-floors.js';
import type { Drawn } from '../../core/formats/single-price/first-price/prebid-file.js';
import type { Reader } from '../../core/formats/single-price/first-price/prebid-readers.js';
import type { RuleTable } from '../../core/formats/single-price/first-price/rule-table.js';
import { ThreadPool } from '../../platform/runtime/thread-pool.js';
import type { Market } from '../../service/markets/market.js';
import { Directory } from '../openrtb/bidders/directory.js';
import { Converter, type Rates } from '../openrtb/sale/currency.js';
import { type FileTask, type JoinedFloors, type JoinTask, leastOf, writeFile } from './editions.worker.js';
import { floorsOf, singlePriceSettingsOf } from './market-floors.js';

const NO_FLOORS: JoinedFloors = { fields: [], rules: [], raisedCount: 0 };

/** Everyone who asks waits for the same work. Work that fails is tried again for the next to ask. */
function once<Key, Value>(
  made: Map<Key, Promise<Value>>,
  key: Key,
  make: () => Promise<Value>,
): Promise<Value> {
  return getOrCreate(made, key, () =>
    make().catch((error: unknown) => {
      made.delete(key);
      throw error;
    }),
  );
}

/** Does a market's work on another thread. */
type Run = <Result>(name: string, task: object) => Promise<Result>;

/** The imported floors that hold for one publisher, at one set of rates. */
class Imports {
  /** Stands for them in a file's `modelVersion`. It is 0 without any. */
  readonly tag: number;
  private readonly task: Omit<JoinTask, 'reader'>;
  private readonly joins = new Map<Reader, Promise<JoinedFloors>>();
  private readonly tables = new Map<Reader, Promise<RuleTable<number>>>();

  constructor(
    imports: ImportedFloors[],
    rateOf: RateOf,
    private readonly run: Run,
  ) {
    const groups = imports.flatMap((imported) => imported.groups);
    this.task = { groups, rates: new Map(groups.map(({ currency }) => [currency, rateOf(currency)])) };
    const worth = imports.map((own) => [own.version, own.groups.map(({ currency }) => rateOf(currency))]);
    this.tag = imports.length === 0 ? 0 : hashText(JSON.stringify(worth)) || 1;
  }

  async joinedFor(reader: Reader): Promise<JoinedFloors> {
    if (this.tag === 0) return NO_FLOORS;
    return once(this.joins, reader, () => this.run('join', { ...this.task, reader }));
  }

  leastFor(reader: Reader): Promise<RuleTable<number>> {
    return once(this.tables, reader, async () => leastOf(await this.joinedFor(reader)));
  }
}

/** The floors files of one market at one set of rates, each made when it is first asked for. */
export class MarketEditions {
  readonly rateOf: RateOf;
  /** The publisher `''` stands for all that have no floors of their own. */
  private readonly importsByPublisher = new Map<string, Imports>();
  private readonly importsByTag = new Map<number, Imports>();
  private readonly files = new Map<string, Promise<Buffer>>();

  constructor(
    readonly market: Market,
    readonly rates: Rates,
    private readonly run: Run,
    before: MarketEditions | undefined,
  ) {
    const converter = new Converter(market.settings.currency, rates);
    this.rateOf = (currency) => converter.rateOf(currency);
    this.importsByTag.set(0, new Imports([], this.rateOf, run));
    for (const publisher of new Set(['', ...Object.keys(market.importedFloors ?? {})])) {
      const fresh = new Imports(market.floorsImportedFor(publisher), this.rateOf, run);
      // Imports change far less often than a market does, and are slow to join.
      const known = before?.importsByPublisher.get(publisher);
      const imports = known?.tag === fresh.tag ? known : fresh;
      this.importsByPublisher.set(publisher, imports);
      this.importsByTag.set(imports.tag, imports);
    }
  }

  /** Undefined once they have been replaced. A file that is not ours is taken to have had the market's imported floors under it. */
  async importedUnder(drawn: Drawn | undefined): Promise<RuleTable<number> | undefined> {
    const imports = drawn ? this.importsByTag.get(drawn.importTag) : this.importsByPublisher.get('');
    return imports?.leastFor(drawn?.reader ?? 'js');
  }

  fileFor(reader: Reader, publisher = ''): Promise<Buffer> {
    const { market } = this;
    const owner = this.importsByPublisher.has(publisher) ? publisher : '';
    const imports = this.importsByPublisher.get(owner)!;
    return once(this.files, `${reader} ${owner}`, async () => {
      const task: FileTask = {
        reader,
        importTag: imports.tag,
        floors: market.strength > 0 ? floorsOf(market) : undefined,
        settings: singlePriceSettingsOf(market),
        holdoutShare: market.holdoutShare,
        joined: await imports.joinedFor(reader),
      };
      // Learned rules alone are too few to need a thread.
      return Buffer.from(imports.tag === 0 ? writeFile(task) : await this.run<string>('writeFile', task));
    });
  }

  /** How many of a publisher's imported rules a file must serve above their own floor. */
  async raisedCountFor(reader: Reader, publisher: string): Promise<number> {
    return (await this.importsByPublisher.get(publisher)!.joinedFor(reader)).raisedCount;
  }
}

/** Thousands of imported rules take a second to join and to write, so that is done on other threads. */
@Injectable()
export class Editions implements OnApplicationShutdown {
  private readonly threads = new ThreadPool(new URL('editions.worker.js', import.meta.url));
  private readonly byMarketId = new Map<number, MarketEditions>();

  constructor(private readonly directory: Directory) {}

  of(market: Market): MarketEditions {
    const { rates } = this.directory;
    const before = this.byMarketId.get(market.id);
    // A market that changes is a new object, and so are rates.
    if (before?.market === market && before.rates === rates) return before;
    const claim = { owner: market.id };
    const run: Run = (name, task) => this.threads.run(name, task, claim);
    const editions = new MarketEditions(market, rates, run, before);
    this.byMarketId.set(market.id, editions);
    return editions;
  }

  async onApplicationShutdown(): Promise<void> {
    await this.threads.close();
  }
}
