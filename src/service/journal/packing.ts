import type { Queries } from '../../platform/database/sql.js';
import { partiesOfAuction, withIdMarked } from './auction-records.js';
import { type JournalRecord, type Kind, KIND, pack, type PackedBlock, partyHash } from './blocks.js';
import { partiesOfCharge } from './charge-records.js';

export type NewPackedBlock = PackedBlock & { parties: number[] };

/** A larger block compresses little better, and takes longer to open for one auction. */
export const PACKED_BLOCK = { bytes: 1024 * 1024, records: 2_000 };

/** It takes tens of milliseconds, so the service runs it on another thread. */
export function packRecords({ kind, records }: { kind: Kind; records: JournalRecord[] }): NewPackedBlock {
  const isAuctions = kind === KIND.auctions;
  const names = new Set(records.flatMap(isAuctions ? partiesOfAuction : partiesOfCharge));
  const parties = [...names].flatMap((name) => (name === undefined ? [] : [partyHash(name)]));
  return { ...pack(isAuctions ? records.map(withIdMarked) : records), parties };
}

export async function insertPacked(
  sql: Queries,
  marketId: number,
  kind: Kind,
  block: NewPackedBlock,
): Promise<void> {
  const { number, firstNumber, firstAtMs, lastAtMs, unpackedBytes, parties, heads, bodies } = block;
  await sql.query('INSERT INTO packed_blocks VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)', [
    marketId,
    kind,
    number,
    firstNumber,
    new Date(firstAtMs),
    new Date(lastAtMs),
    unpackedBytes,
    parties,
    Buffer.from(heads),
    bodies && Buffer.from(bodies),
  ]);
}
