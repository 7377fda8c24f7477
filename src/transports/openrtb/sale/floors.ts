import { AMOUNT_MAX_MICROS, fromMicros, toMicros } from '../../../core/base/money.js';
import { upToStep } from '../../../core/base/price-step.js';
import { withFields } from '../../../core/base/with-fields.js';
import {
  AUCTION_TYPE,
  type Deal,
  type Imp,
  MEDIA_TYPES,
  type MediaType,
  type Player,
} from '../protocol/bid-request.js';
import { fieldsOf, type JsonObject, numberOf, textOf } from '../protocol/json.js';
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

/** Prebid puts the floor of a media type, or of one banner size, in that object's `ext`. */
function extFloor(imp: Imp, holder: unknown): Floor | undefined {
  const { bidfloor, bidfloorcur } = fieldsOf(fieldsOf(holder).ext);
  if (bidfloor === undefined) return undefined;
  const amount = numberOf(bidfloor);
  if (!(amount >= 0)) return undefined;
  const micros = toMicros(Math.min(amount, fromMicros(AMOUNT_MAX_MICROS)));
  return { micros, currency: textOf(bidfloorcur)?.toUpperCase() ?? currencyOf(imp) };
}

/** The floor of a bid's size, or else its media type's, or else its imp's. A banner that may fill several sizes has the floors of all. */
export function mediaFloors(imp: Imp, mediaType: MediaType | undefined, bid: JsonObject): Floor[] {
  const floor = (mediaType && extFloor(imp, imp[mediaType])) ?? impFloor(imp);
  const formats = mediaType === 'banner' ? imp.banner?.format : undefined;
  if (!formats?.some((format) => extFloor(imp, format))) return [floor];
  const [w, h] = [numberOf(bid.w), numberOf(bid.h)];
  const exact = formats.filter((format) => format.w === w && format.h === h);
  const fitting =
    exact.length > 0
      ? exact
      : formats.filter((format) => !(w > (format.w || Infinity) || h > (format.h || Infinity)));
  return fitting.length > 0 ? fitting.map((format) => extFloor(imp, format) ?? floor) : [floor];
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
    return bidfloor > (holder.bidfloor ?? 0) ? withFields(holder, { bidfloor }) : holder;
  };
  const rangesRaised = <Holder extends Deal | Player>(
    holder: Holder,
    micros: number,
    currency: string,
  ): Holder =>
    holder.durfloors
      ? { ...holder, durfloors: holder.durfloors.map((range) => raised(range, micros, currency)) }
      : holder;
  const extRaised = <Holder extends object>(holder: Holder): Holder => {
    const floor = extFloor(imp, holder);
    if (!floor) return holder;
    const ext = {
      ...fieldsOf(fieldsOf(holder).ext),
      bidfloor: fromMicros(floor.micros),
      bidfloorcur: floor.currency,
    };
    return { ...holder, ext: raised(ext, openMicros, floor.currency) };
  };

  if (openMicros === 0 && priceStepMicros === 1) return imp;
  const namesCurrency =
    (imp.bidfloorcur && converter.knows(currencyOf(imp))) ||
    imp.bidfloor ||
    [imp.video, imp.audio].some((player) => player && hasDurationFloor(player));
  const currency = namesCurrency ? currencyOf(imp) : converter.marketCurrency;
  const told: Imp = withFields(
    raised(imp, openMicros, currency),
    currency === currencyOf(imp) ? {} : { bidfloorcur: currency },
  );
  if (imp.video) told.video = rangesRaised(imp.video, openMicros, currency);
  if (imp.audio) told.audio = rangesRaised(imp.audio, openMicros, currency);
  for (const type of MEDIA_TYPES) if (told[type]) told[type] = extRaised(told[type]);
  if (told.banner?.format?.some((format) => extFloor(imp, format)))
    told.banner = { ...told.banner, format: told.banner.format.map(extRaised) };
  if (imp.pmp?.deals && (dealMicros > 0 || priceStepMicros > 1)) {
    const deals = imp.pmp.deals.map((deal) => {
      // A fixed price is an agreement, which moves only onto the step. A deal without a floor of its own takes the imp's.
      const micros = deal.at === AUCTION_TYPE.fixedPrice ? 0 : dealMicros;
      const own = typeof deal.bidfloor === 'number' ? raised(deal, micros, currencyOf(deal)) : deal;
      return rangesRaised(own, micros, currencyOf(deal));
    });
    told.pmp = { ...imp.pmp, deals };
  }
  return told;
}
