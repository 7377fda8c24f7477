import { Problem } from '../../core/base/problem.js';
import type { BaseRequest } from '../../core/contracts/format.js';
import { floorToTellMicros, singlePriceFormat } from '../../core/formats/single-price/format.js';
import { ARM, type Market, type Terms } from '../../service/markets/market.js';
import type { ImpAuction } from './sale/imp-auctions.js';

type Context = Parameters<typeof floorToTellMicros>[2];

export function checkSellsByOpenRtb({ format, settings }: Market): void {
  if (format.names !== singlePriceFormat.names) {
    throw new Problem(
      'wrong-state',
      `OpenRTB needs a market of format ${singlePriceFormat.names.join(', ')}, not ${settings.format}`,
    );
  }
}

/** The floor that an imp's auction will hold each bidder to, in the order of the names. */
export async function floorsToTellMicros(
  market: Market,
  { auction }: ImpAuction,
  terms: Terms,
  bidders: string[],
): Promise<number[]> {
  const isServed = terms.arm === ARM.model;
  const asIfBid = (): BaseRequest => ({ ...auction, bids: bidders.map((bidder) => ({ bidder, price: 0 })) });
  const [signals] = (
    isServed && terms.inferences ? await terms.inferences.submit([asIfBid()]) : []
  ) as Context['inference'][];
  const { settings, secret } = market;
  const [model, nowMs] = [isServed ? terms.model : null, market.nowMs()];
  return bidders.map((bidder, at) =>
    floorToTellMicros(auction, bidder, {
      settings,
      model,
      inference: signals?.subarray(at, at + 1),
      secret,
      nowMs,
    } as Context),
  );
}
