import { Injectable } from '@nestjs/common';
import { getOrCreate } from '../../core/base/groups.js';
import { hashText } from '../../core/base/hash.js';
import {
  type ImportedFloors,
  type RateOf,
  tablesInMicros,
} from '../../core/formats/single-price/first-price/imported-floors.js';
import {
  coverFor,
  type Drawn,
  type Edition,
  PLAIN_EDITION,
  prebidFileOf,
} from '../../core/formats/single-price/first-price/prebid-file.js';
import type { Reader } from '../../core/formats/single-price/first-price/prebid-readers.js';
import type { RuleTable } from '../../core/formats/single-price/first-price/rule-table.js';
import type { Market } from '../../service/markets/market.js';
import { Directory } from '../openrtb/bidders/directory.js';
import { Converter, type Rates } from '../openrtb/sale/currency.js';
import { floorsOf, singlePriceSettingsOf } from './market-floors.js';

/** The floors files of one market at one set of rates, each made when it is first asked for. */
export class MarketEditions {
  readonly rateOf: RateOf;
  private readonly importsByTag = new Map<number, ImportedFloors[]>([[0, []]]);
  private readonly tags = new Map<string | undefined, number>();
  private readonly editions = new Map<string, Edition & { raisedCount: number }>();
  private readonly files = new Map<Edition, Buffer>();

  constructor(
    readonly market: Market,
    readonly rates: Rates,
    before: MarketEditions | undefined,
  ) {
    const converter = new Converter(market.settings.currency, rates);
    this.rateOf = (currency) => converter.rateOf(currency);
    for (const publisher of Object.keys(market.importedFloors ?? {})) {
      const imports = market.floorsImportedFor(publisher);
      const worth = imports.map(({ version, groups }) => [
        version,
        groups.map(({ currency }) => this.rateOf(currency)),
      ]);
      const tag = hashText(JSON.stringify(worth)) || 1;
      this.tags.set(publisher, tag);
      this.importsByTag.set(tag, imports);
    }
    // Imports change far less often than a market does, and are slow to join.
    for (const [key, edition] of before?.editions ?? [])
      if (this.importsByTag.has(edition.importTag)) this.editions.set(key, edition);
  }

  /** A file that is not ours is taken to have had the market's imported floors under it. */
  readonly importedUnder = (drawn: Drawn | undefined): RuleTable<number> | undefined => {
    const { reader, importTag } = drawn ?? { reader: 'js', importTag: this.tagOf('') };
    return this.importsByTag.has(importTag) ? this.editionOf(reader, importTag).least : undefined;
  };

  fileFor(reader: Reader, publisher: string | undefined): Buffer {
    const { market } = this;
    const edition = this.editionOf(reader, this.tagOf(publisher));
    const floors = market.strength > 0 ? floorsOf(market) : undefined;
    return getOrCreate(this.files, edition, () =>
      Buffer.from(
        JSON.stringify(prebidFileOf(floors, singlePriceSettingsOf(market), market.holdoutShare, edition)),
      ),
    );
  }

  /** How many imported rules a file must serve above their own floor. */
  raisedCountFor(reader: Reader, publisher: string): number {
    return this.editionOf(reader, this.tagOf(publisher)).raisedCount;
  }

  private tagOf(publisher: string | undefined): number {
    return this.tags.get(publisher) ?? this.tags.get('') ?? 0;
  }

  private editionOf(reader: Reader, importTag: number): Edition & { raisedCount: number } {
    return getOrCreate(this.editions, reader + importTag, () => {
      if (importTag === 0) return { ...PLAIN_EDITION, reader, raisedCount: 0 };
      const groups = this.importsByTag.get(importTag)!.flatMap((imported) => imported.groups);
      const { floors, raisedCount } = coverFor(reader, tablesInMicros(groups, reader, this.rateOf));
      return { reader, importTag, least: floors, raisedCount };
    });
  }
}

@Injectable()
export class Editions {
  private readonly byMarketId = new Map<number, MarketEditions>();

  constructor(private readonly directory: Directory) {}

  of(market: Market): MarketEditions {
    const { rates } = this.directory;
    const before = this.byMarketId.get(market.id);
    // A market that changes is a new object, and so are rates.
    if (before?.market === market && before.rates === rates) return before;
    const editions = new MarketEditions(market, rates, before);
    this.byMarketId.set(market.id, editions);
    return editions;
  }
}
