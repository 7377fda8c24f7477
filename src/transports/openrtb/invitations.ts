// Which bidders are asked about a request, and about which of its imps.
import { type Slots, slotsOf } from '../../core/bidding/partners/bid-forecast.js';
import type { Skip } from '../../core/bidding/partners/outcomes.js';
import type { Source } from './bidders/activity.js';
import type { Bidder } from './bidders/bidder.js';
import type { BidRequest } from './protocol/bid-request.js';
import { alpha3Of } from './protocol/countries.js';
import { fieldsOf, listOf, textOf } from './protocol/json.js';
import { LOSS, type LossCode } from './protocol/loss-codes.js';
import type { RequestBodies } from './request-bodies.js';
import type { Converter } from './sale/currency.js';
import { publisherOf } from './sale/features.js';
import type { ImpAuction } from './sale/imp-auctions.js';
import type { Result } from './sale/settle.js';

const COMPETED = new Set<LossCode>([LOSS.won, LOSS.outbid, LOSS.lostToDeal]);

export function sourceOf(request: BidRequest): Source {
  const { device, user } = fieldsOf(request);
  const countryOf = (holder: unknown): string | undefined => alpha3Of(fieldsOf(fieldsOf(holder).geo).country);
  return { country: countryOf(device) ?? countryOf(user) ?? '', publisher: publisherOf(request) ?? '' };
}

/** Whether a bidder could know the user, which matters more to most than anything else. It holds no id. */
function identityOf(request: BidRequest): string {
  const { device, user } = fieldsOf(request);
  const { buyeruid, eids, ext } = fieldsOf(user);
  const hasDeviceId = /[^0-]/.test(textOf(fieldsOf(device).ifa) ?? '');
  return [
    Boolean(buyeruid ?? fieldsOf(fieldsOf(ext).prebid).buyeruids),
    listOf(eids ?? fieldsOf(ext).eids).length > 0,
    hasDeviceId,
  ].join();
}

export class Invitations {
  private slots: Slots[] | undefined;

  constructor(
    private readonly request: BidRequest,
    private readonly impAuctions: ImpAuction[],
    private readonly source: Source,
    private readonly bodies: RequestBodies,
  ) {}

  /** The places of the imps to ask a bidder about, or why it is not asked. If it is, its cap has been charged. */
  for(bidder: Bidder, nowMs: number): number[] | Skip {
    const { registration, cap } = bidder;
    if (registration.paused) return 'paused';
    if (!bidder.takesCountry(this.source.country)) return 'untargeted';
    const open = this.bodies.impsOpenTo(registration);
    if (open.length === 0) return 'withheld';
    const places = open.filter((at) => bidder.takesImp(this.request.imp[at]));
    if (places.length === 0) return 'untargeted';
    if (bidder.isRestingAt(nowMs)) return 'rested';
    return !cap ||
      cap.admits(
        places.map((at) => this.slotsAt(at)),
        nowMs,
      )
      ? places
      : 'capped';
  }

  /** Tells a capped bidder's forecast its best bid for each imp that it was sent. A refused bid is worth nothing. */
  learn({ registration, cap }: Bidder, places: number[], results: Result[], converter: Converter): void {
    const best = new Map<string | undefined, number>();
    for (const { offer, code } of results) {
      if (offer.bidder !== registration.bidder || !COMPETED.has(code)) continue;
      const priceMicros = converter.toMarket(offer.priceMicros, offer.currency) ?? 0;
      best.set(offer.impId, Math.max(priceMicros, best.get(offer.impId) ?? 0));
    }
    for (const at of places)
      cap?.shaper.forecast.learn(this.slotsAt(at), best.get(this.request.imp[at].id) ?? 0);
  }

  /** Worked out only once a capped bidder needs them. */
  private slotsAt(place: number): Slots {
    if (!this.slots) {
      const identity = identityOf(this.request);
      this.slots = this.impAuctions.map(({ imp, auction: { features = {}, floor } }) =>
        slotsOf({
          publisher: this.source.publisher,
          property: features.domain ?? features.bundle,
          adUnit: features.adUnitCode,
          mediaType: features.mediaType,
          size: features.size,
          country: this.source.country,
          deviceType: features.deviceType,
          os: features.os,
          identity,
          deals: imp.pmp?.deals?.map(({ id }) => id).join(),
          floor,
        }),
      );
    }
    return this.slots[place];
  }
}
