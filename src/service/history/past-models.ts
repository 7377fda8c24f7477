// The models under which stored auctions are explained. They are opened without their networks, which need not run again.
import { Problem } from '../../core/base/problem.js';
import type { Format } from '../../core/contracts/format.js';
import type { Queries } from '../../platform/database/sql.js';
import type { AuctionHead } from '../journal/auction-records.js';
import { isServed } from '../markets/arms.js';
import type { Market } from '../markets/market.js';
import { type LoadedModel, readArtifact } from '../markets/model-store.js';

/** Plain data, which another thread can be sent. */
export type PastModel = Omit<LoadedModel, 'model'>;

/** Whether an explanation reads the model. It never runs a network. */
export function explainsWith({ explainsByModel }: Format, hasNetwork: boolean, inDetail: boolean): boolean {
  return explainsByModel === 'always' || (explainsByModel === 'in-detail' && inDetail && !hasNetwork);
}

/** Undefined where none is needed. An auction is still shown if its model is damaged or gone, and then says less. */
export async function readPastModel(
  sql: Queries,
  { id, format }: Market,
  { model: version, arm }: AuctionHead,
  inDetail = false,
): Promise<PastModel | undefined> {
  if (!explainsWith(format, false, inDetail) || !isServed(arm)) return undefined;
  try {
    const { parameters, network } = await readArtifact(sql, id, version);
    if (network && !explainsWith(format, true, inDetail)) return undefined;
    return { version, parameters, hasNetwork: network !== undefined };
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

export async function openPastModel(format: Format, past: PastModel): Promise<LoadedModel> {
  return { ...past, model: await format.loadModel({ parameters: past.parameters }) };
}
