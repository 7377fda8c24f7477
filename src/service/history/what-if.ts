import type { BaseRequest } from '../../core/contracts/format.js';
import type { Queries } from '../../platform/database/sql.js';
import type { Waiter } from '../../platform/runtime/thread-pool.js';
import { clear } from '../auctions/clear.js';
import type { StoredAuction } from '../journal/auction-records.js';
import { ARM, isServed } from '../markets/arms.js';
import type { Market, Terms } from '../markets/market.js';
import { loadModel } from '../markets/model-store.js';
import { pastMarketOf } from '../markets/past-market.js';
import { explainsWith } from './past-models.js';
import { writeView } from './views.js';

/**
 * Clears an auction and explains it, and stores nothing. One with the id of a `stored` auction gets that one's settings,
 * model, arm, time and draws, so that only its edits change the outcome. `version` is another model, or 0 for none.
 */
export async function whatIf(
  sql: Queries,
  today: Market,
  { given, isLarge, waiter }: { given: BaseRequest; isLarge: boolean; waiter: Waiter },
  stored: StoredAuction | undefined,
  version: number | undefined,
): Promise<string | Buffer> {
  const market = stored ? await pastMarketOf(sql, today, stored) : today;
  const { format, settings } = market;
  const storedVersion = stored && (isServed(stored.arm) ? stored.model : 0);
  version ??= storedVersion ?? today.activeModel ?? 0;
  const loaded = version === 0 ? null : await loadModel(sql, market.id, version, format);
  const trace = stored && JSON.parse(stored.trace);
  let request = stored ? { ...(format.asCleared?.(given, trace) ?? given), expiresAt: undefined } : given;
  let terms: Terms;
  if (stored && version === storedVersion) {
    const quotedReserveMicros = stored.quotedReserveMicros ?? undefined;
    // In shadow mode, the outcome that was stored is the one without the model.
    const arm = stored.arm === ARM.shadow ? ARM.noModel : stored.arm;
    terms = { ...market.termsWith(arm, loaded), quotedReserveMicros };
  } else {
    // Bidders are taken to have been told this model's own first-price floor, or it would not bind.
    const chosen = loaded && { ...loaded, model: format.withoutExperiment?.(loaded.model) ?? loaded.model };
    terms = { ...market.termsWith(chosen ? ARM.model : ARM.noModel, chosen), quotedReserveMicros: Infinity };
    if (stored && chosen) request = Object.assign(request, { toldFloor: undefined });
  }
  if (stored) {
    const repeatsMs = format.drawnAtMs?.(JSON.parse(stored.answer)) ?? stored.atMs;
    terms = { ...terms, repeatsMs, atMs: terms.atMs && (trace.atMs ?? stored.atMs) };
  }
  const { traceJson, answerJson } = await clear(market, { request, requestJson: '', waiter }, terms, true);
  const model =
    loaded && explainsWith(format, loaded.hasNetwork, true)
      ? { version, parameters: loaded.parameters, hasNetwork: loaded.hasNetwork, strength: terms.strength }
      : null;
  const quotedReserveMicros = terms.quotedReserveMicros ?? null;
  const past = { request, trace: JSON.parse(traceJson), settings, holdout: false, quotedReserveMicros };
  return writeView('whatIf', { past, answerJson, model }, isLarge, { owner: market.id, waiter });
}
