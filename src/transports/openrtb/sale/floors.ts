import { AMOUNT_MAX_MICROS, fromMicros, toMicros } from '../../../core/base/money.js';
import { upToStep } from '../../../core/base/price-step.js';
import { AUCTION_TYPE, type Deal, type Imp, type Player } from '../protocol/bid-request.js';
import type { Converter } from './currency.js';

export interface Floor {
  micros: number;
  currency: string;
}

/** A deal does not inherit its imp's currency, and neither inherits the request's. */
function currencyOf({ bidfloorcur }: Imp | Deal): string {
  return bidfloorcur?.toUpperCase() || 'USD';
}

export function impFloor(imp: Imp): Floor {
  return { micros: toMicros(imp.bidfloor ?? 0), currency: currencyOf(imp) };
}

export function dealFloor(deal: Deal, seconds: number | undefined): Floor | undefined {
  const micros =
    durationFloorMicros(deal, seconds) ??
    (typeof deal.bidfloor === 'number' ? toMicros(deal.bidfloor) : undefined);
  return micros === undefined ? undefined : { micros, currency: currencyOf(deal) };
}

export function playerFloor(imp: Imp, player: Player, seconds: number | undefined): Floor | undefined {
  const micros = durationFloorMicros(player, seconds);
  return micros === undefined ? undefined : { micros, currency: currencyOf(imp) };
}

export function hasDurationFloor({ mincpmpersec, durfloors }: Deal | Player): boolean {
  return Boolean(mincpmpersec || durfloors?.length);
}

/** Where ranges overlap, the highest floor applies. */
function durationFloorMicros(
  { mincpmpersec, durfloors }: Deal | Player,
  seconds: number | undefined,
): number | undefined {
  if (seconds === undefined) return undefined;
  if (mincpmpersec) return Math.round(toMicros(mincpmpersec) * seconds);
  const ranges = durfloors?.filter(
    ({ mindur, maxdur }) => seconds >= (mindur ?? 0) && seconds <= (maxdur || Infinity),
  );
  return ranges?.length ? toMicros(Math.max(...ranges.map(({ bidfloor }) => bidfloor ?? 0))) : undefined;
}

/** Undefined without a rate. Zero is zero in every currency. */
export function inMarketCurrency({ micros, currency }: Floor, converter: Converter): number | undefined {
  const converted = micros === 0 ? 0 : converter.toMarket(micros, currency);
  return converted && Math.min(converted, AMOUNT_MAX_MICROS);
}

/**
 * The imp as one bidder sees it: no floor is lower than what a bid must reach, and none is lowered.
 * Open bids must reach `openMicros` and deal bids `dealMicros`, both in the market's currency.
 */
export function withFloorsRaised(
  imp: Imp,
  openMicros: number,
  dealMicros: number,
  converter: Converter,
  priceStepMicros = 1,
): Imp {
  const raised = <Holder extends { bidfloor?: number | null }>(
    holder: Holder,
    micros: number,
    currency: string,
  ): Holder => {
    if (!converter.knows(currency)) return holder;
    const ownMicros =
      priceStepMicros === 1 ? 0 : converter.toMarket(toMicros(holder.bidfloor ?? 0), currency)!;
    const neededMicros = upToStep(Math.max(micros, ownMicros), priceStepMicros);
    const bidfloor = fromMicros(converter.fromMarket(neededMicros, currency, Math.ceil));
    return bidfloor > (holder.bidfloor ?? 0) ? { ...holder, bidfloor } : holder;
  };
  const rangesRaised = <Holder extends Deal | Player>(
    holder: Holder,
    micros: number,
    currency: string,
  ): Holder =>
    holder.durfloors
      ? { ...holder, durfloors: holder.durfloors.map((range) => raised(range, micros, currency)) }
      : holder;

  if (openMicros === 0 && priceStepMicros === 1) return imp;
  const namesCurrency =
    (imp.bidfloorcur && converter.knows(currencyOf(imp))) ||
    imp.bidfloor ||
    [imp.video, imp.audio].some((player) => player && hasDurationFloor(player));
  const currency = namesCurrency ? currencyOf(imp) : converter.marketCurrency;
  const told = { ...raised(imp, openMicros, currency) };
  if (currency !== currencyOf(imp)) told.bidfloorcur = currency;
  if (imp.video) told.video = rangesRaised(imp.video, openMicros, currency);
  if (imp.audio) told.audio = rangesRaised(imp.audio, openMicros, currency);
  if (imp.pmp?.deals && (dealMicros > 0 || priceStepMicros > 1)) {
    const deals = imp.pmp.deals.map((deal) =>
      // A fixed price is an agreement, which moves only onto the step. A deal without a floor of its own takes the imp's.
      deal.at === AUCTION_TYPE.fixedPrice || typeof deal.bidfloor !== 'number'
        ? rangesRaised(raised(deal, 0, currencyOf(deal)), dealMicros, currencyOf(deal))
        : raised(deal, dealMicros, currencyOf(deal)),
    );
    told.pmp = { ...imp.pmp, deals };
  }
  return told;
}
