import { toMicros } from '../../core/base/money.js';
import { priceStepMicrosOf } from '../../core/base/price-step.js';
import type { Settings } from '../../core/formats/single-price/terms/request.js';
import type { Registration } from './bidders/bidder.js';
import {
  type BidRequest,
  type Imp,
  MEDIA_TYPES,
  type MediaType,
  withoutShopper,
} from './protocol/bid-request.js';
import { writeJson } from './protocol/long-integers.js';
import type { Converter } from './sale/currency.js';
import { withSellableDeals } from './sale/deals.js';
import { withFloorsRaised } from './sale/floors.js';

/** An imp that a bidder is asked to bid on. */
export interface OfferedImp {
  /** Its place in the request. */
  at: number;
  /** What the bidder's open bids must reach, in the market's currency. */
  floorMicros: number;
  /** The media objects to keep. All are kept without it. */
  mediaTypes?: readonly MediaType[];
}

/** Writes one request as each bidder may see it. Bidders that see the same share a body, and each part is serialised once. */
export class RequestBodies {
  private readonly bodies = new Map<string, Buffer>();
  private readonly imps = new Map<string, string>();
  private common?: string;

  constructor(
    private readonly request: BidRequest,
    private readonly settings: Settings,
    private readonly converter: Converter,
  ) {}

  /** The places of the imps that a bidder may see. With none it must not be called, so ask this before any rate cap. */
  impsOpenTo(_registration: Registration): number[] {
    return this.request.imp.map((_, at) => at);
  }

  /** `imps` are some or all of those that are open to the bidder. */
  bodyFor(_registration: Registration, imps: OfferedImp[], tmaxMs: number): Buffer {
    const tmax = Math.max(1, Math.floor(tmaxMs));
    const impKeys = imps.map(
      ({ at, floorMicros, mediaTypes }) => `${at} ${floorMicros} ${mediaTypes?.join()}`,
    );
    return remembered(this.bodies, `${tmax} ${impKeys.join(';')}`, () => {
      const written = imps.map((imp, place) =>
        remembered(this.imps, impKeys[place], () => writeJson(this.impOf(imp))),
      );
      return Buffer.from(
        `{"tmax":${tmax},${(this.common ??= this.writeCommon())},"imp":[${written.join()}]}`,
      );
    });
  }

  private writeCommon(): string {
    return writeJson({ ...this.request, tmax: undefined, imp: undefined }).slice(1, -1);
  }

  private impOf({ at, floorMicros, mediaTypes }: OfferedImp): Imp {
    const imp = { ...withoutShopper(this.request.imp[at]) };
    for (const type of MEDIA_TYPES) if (mediaTypes && !mediaTypes.includes(type)) imp[type] = undefined;
    const { settings, converter } = this;
    return withFloorsRaised(
      withSellableDeals(imp, toMicros(settings.floor), converter),
      floorMicros,
      toMicros(settings.floor),
      converter,
      priceStepMicrosOf(settings),
    );
  }
}

function remembered<Value>(values: Map<string, Value>, key: string, make: () => Value): Value {
  let value = values.get(key);
  if (value === undefined) values.set(key, (value = make()));
  return value;
}
