import { getOrCreate } from '../../core/base/groups.js';
import { wideHash } from '../../core/base/hash.js';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import type { Observation } from '../../core/formats/single-price/first-price/observation.js';
import type { LogLayout } from '../../core/samples/layout.js';
import { COLUMN, featuresAt, labelAt, numberAt } from '../../core/samples/table.js';
import type { Reading } from '../../files/logs/report.js';
import { problemAt, type ReadOptions, shown } from '../../files/logs/options.js';
import { streamLog } from '../../files/logs/reader.js';
import type { LogChunk } from '../../files/logs/rows.js';
import type { ByteSource } from '../../files/logs/bytes.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { ContentKeys } from '../../service/samples/content-keys.js';

const LAYOUT: LogLayout = {
  columns: [
    { name: 'price', kind: 'amount', aliases: ['cpm', 'bid'] },
    { name: 'floor', kind: 'amount', aliases: ['floor_in_force'] },
    { name: 'revenue', kind: 'amount' },
    { name: 'own_floor', kind: 'amount' },
    { name: 'currency', kind: 'label' },
    { name: 'page_id', kind: 'label' },
    { name: 'signal', kind: 'number' },
    { name: 'model_version', kind: 'label' },
    { name: 'skipped', kind: 'label' },
  ],
  otherColumns: 'features',
};

/** Reads a file with a row for each bid, and one without a price for an auction that had none. */
export async function readObservationFile(
  file: ByteSource,
  options: ReadOptions,
): Promise<{ observations: Observation[] } & Reading> {
  const observations = new Map<string, Observation>();
  const contentKeys = new ContentKeys();
  let rowCount = 0;
  const { reading } = await streamLog(file, LAYOUT, options, async (chunk) => {
    if ((rowCount += chunk.rowCount) > LIMITS.observationRowsMax) {
      throw new Problem(
        'too-large',
        `the file has more than ${LIMITS.observationRowsMax} rows: send it in parts`,
      );
    }
    const ids = chunk.auctionIds.length > 0 ? chunk.auctionIds : Array.from(contentKeys.next(chunk), String);
    await mapInTurns(ids, (id, row) => {
      // Where each sale numbers its auctions anew, only the key tells them apart.
      const key = chunk.numbers.get(COLUMN.auction)?.[row];
      const ownId = key === undefined || key === wideHash(id) ? id : String(key);
      const observation = getOrCreate(observations, ownId, () => ({ id: ownId, bids: [] }));
      addRow(observation, chunk, row);
    });
  });
  if (!reading.columns.some(({ readAs }) => readAs === 'price' || readAs === 'revenue')) {
    throw new Problem('invalid-file', 'the file needs a price or a revenue column');
  }
  return { observations: [...observations.values()], ...reading };
}

/** What describes the auction may stand on any of its rows. */
function addRow(observation: Observation, { numbers, labels, lines }: LogChunk, row: number): void {
  const number = (name: string): number | undefined => numberAt({ numbers }, name, row);
  const amount = (name: string): number | undefined => number(name) && fromMicros(number(name)!);
  const label = (name: string): string | undefined => labelAt(labels.get(name), row);
  const [price, currency] = [amount('price'), label('currency')];
  if (price !== undefined) observation.bids.push({ bidder: label(COLUMN.bidder), price, currency });
  if ((amount('floor') ?? amount('own_floor') ?? amount('revenue')) !== undefined)
    observation.currency ??= currency;
  observation.page ??= label('page_id');
  observation.ownFloor ??= amount('own_floor');
  observation.floor ??= amount('floor');
  observation.revenue ??= amount('revenue');
  observation.signal ??= number('signal');
  observation.timeMs ??= number(COLUMN.time);
  observation.modelVersion ??= label('model_version');
  observation.skipped ??= truthOf(label('skipped'), lines[row]);
  observation.features ??= featuresAt({ numbers, labels }, row);
}

function truthOf(text: string | undefined, line: number): boolean | undefined {
  if (text === undefined) return undefined;
  if (/^(true|t|yes|y|1)$/i.test(text)) return true;
  if (/^(false|f|no|n|0)$/i.test(text)) return false;
  throw problemAt(line, `skipped must be true or false, not ${shown(text)}`);
}
