import { type Static, Type } from '@sinclair/typebox';
import { fromMicros } from '../../base/money.js';
import { mean } from '../../base/statistics.js';
import { Curves, type Sides } from '../../contracts/curves.js';
import type { Format } from '../../contracts/format.js';
import type { BaseSettings } from '../../contracts/settings.js';
import type { Samples } from '../../samples/table.js';
import { Interval, meanInterval, relativeGainInterval } from '../backtest/intervals.js';

export const Preview = Type.Object({
  earnings: Type.Optional(
    Type.Object(
      {
        auctions: Type.Integer(),
        model: Type.Number(),
        against: Type.Number(),
        difference: Interval,
        gainAtUnchangedBids: Type.Union([Interval, Type.Null()], {
          description: 'The difference as a share. Buyers who react may take it back.',
        }),
      },
      { description: 'Mean gains per auction, with 95% intervals. Absent where no bid is a true value.' },
    ),
  ),
  curves: Type.Optional(Curves),
});
export type Preview = Static<typeof Preview>;

/** Replays the same auctions under two loaded models, either of which may be null. */
export async function preview(
  format: Format,
  settings: BaseSettings,
  samples: Samples,
  sides: Sides<unknown>,
): Promise<Preview> {
  const values = format.replayable ? format.replayable(samples, settings) : samples;
  if (!values?.auctionCount) return {};
  const gains = (await format.replay(values, settings, sides.model)).map(fromMicros);
  const baseGains = (await format.replay(values, settings, sides.against)).map(fromMicros);
  return {
    earnings: {
      auctions: gains.length,
      model: mean(gains),
      against: mean(baseGains),
      difference: meanInterval(gains.map((gain, auction) => gain - baseGains[auction])),
      gainAtUnchangedBids: relativeGainInterval(gains, baseGains),
    },
    curves: await format.curves?.(values, settings, sides),
  };
}
