import { Injectable } from '@nestjs/common';
import { hashText } from '../../core/base/hash.js';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { sum } from '../../core/base/statistics.js';
import type {
  FloorGroup,
  ImportedFloors,
} from '../../core/formats/single-price/first-price/imported-floors.js';
import { delimiterFor } from '../../core/formats/single-price/first-price/prebid-file.js';
import { FIELDS_OF, READERS } from '../../core/formats/single-price/first-price/prebid-readers.js';
import { type AdminTransaction, Database } from '../../platform/database/database.js';
import type { Prisma } from '../../platform/database/generated/client.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { Market } from '../../service/markets/market.js';
import { Editions } from './editions.js';
import type { ImportedFloorsView } from './prebid.dto.js';

const READER_NAMES = { js: 'Prebid.js', server: 'Prebid Server' };

/** Keeps the floors that a market or a publisher had before. The publisher `''` is the whole market. */
@Injectable()
export class ImportedFloorsService {
  constructor(
    private readonly database: Database,
    private readonly markets: MarketCache,
    private readonly editions: Editions,
  ) {}

  replace(market: Market, publisher: string, groups: FloorGroup[], actor: string): Promise<Market> {
    const importedAt = new Date(market.nowMs()).toISOString();
    const imported: ImportedFloors = { groups, importedAt, version: hashText(JSON.stringify(groups)) };
    const [key, floors] = [{ marketId: market.id, publisher }, imported as unknown as Prisma.JsonObject];
    const detail = { publisher: publisher || undefined, rules: sum(groups.map(({ rules }) => rules.length)) };
    return this.change(market, { actor, action: 'floors-imported', detail }, async ({ importedFloors }) => {
      const others = await importedFloors.count({ where: { ...key, publisher: { notIn: [publisher, ''] } } });
      if (publisher && others >= LIMITS.floorImportsPerMarketMax)
        throw new Problem(
          'too-large',
          `at most ${LIMITS.floorImportsPerMarketMax} publishers can import floors`,
        );
      await importedFloors.upsert({
        where: { marketId_publisher: key },
        create: { ...key, floors },
        update: { floors },
      });
    });
  }

  async remove(market: Market, publisher: string, actor: string): Promise<void> {
    const change = { actor, action: 'floors-removed', detail: { publisher: publisher || undefined } };
    await this.change(market, change, async ({ importedFloors }) => {
      const { count } = await importedFloors.deleteMany({ where: { marketId: market.id, publisher } });
      if (count === 0) throw noFloors();
    });
  }

  async view(market: Market, publisher: string): Promise<ImportedFloorsView> {
    if (!Object.hasOwn(market.importedFloors ?? {}, publisher)) throw noFloors();
    const { groups, importedAt } = market.importedFloors![publisher];
    const modelGroups = groups.map(({ currency, fields, rules }) => {
      const delimiter = delimiterFor(rules.flatMap(({ values }) => values));
      const values = Object.fromEntries(rules.map((rule) => [rule.values.join(delimiter), rule.floor]));
      return { modelWeight: 1, currency, schema: { fields, delimiter }, values };
    });
    const fields = [...new Set(groups.flatMap((group) => group.fields))];
    const editions = this.editions.of(market);
    const raisedCounts = await Promise.all(
      READERS.map((reader) => editions.raisedCountFor(reader, publisher)),
    );
    const notes = READERS.flatMap((reader, at) => {
      const raisedCount = raisedCounts[at];
      if (raisedCount === 0) return [];
      const unknown = fields.filter((field) => !FIELDS_OF[reader].includes(field));
      const cause =
        unknown.length > 0
          ? `does not know ${unknown.join(', ')}`
          : 'has too little room for rules or fields';
      return `${READER_NAMES[reader]} ${cause}, so its file gives ${raisedCount} of the rules a higher floor than their own.`;
    });
    return { floorsSchemaVersion: 2, modelGroups, importedAt, notes };
  }

  /** The new revision carries the change to every replica, and its lock makes changes take turns. */
  private async change(
    market: Market,
    change: { actor: string; action: string; detail: Prisma.JsonObject },
    write: (transaction: AdminTransaction) => Promise<void>,
  ): Promise<Market> {
    await this.database.adminTransaction(async (transaction) => {
      await transaction.market.update({ where: { id: market.id }, data: { revision: { increment: 1 } } });
      await write(transaction);
      await transaction.marketChange.create({
        data: { marketId: market.id, ...change, createdAt: new Date(market.nowMs()) },
      });
    });
    return this.markets.getFresh(market.name);
  }
}

function noFloors(): Problem {
  return new Problem('not-found', 'no floors have been imported here');
}
