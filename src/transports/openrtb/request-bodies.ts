import { getOrCreate } from '../../core/base/groups.js';
import { toMicros } from '../../core/base/money.js';
import { priceStepMicrosOf } from '../../core/base/price-step.js';
import { withFields } from '../../core/base/with-fields.js';
import type { Settings } from '../../core/formats/single-price/terms/request.js';
import type { Registration } from './bidders/bidder.js';
import { OwnData } from './privacy/own-data.js';
import type { Permits } from './privacy/permits.js';
import { scrubbedDevice, scrubbedUser } from './privacy/scrub.js';
import { permitsFor, type Privacy, privacyOf } from './privacy/signals.js';
import {
  type BidRequest,
  type Imp,
  type MediaType,
  withMediaOnly,
  withoutShopper,
} from './protocol/bid-request.js';
import { fieldsOf } from './protocol/json.js';
import { writeJson } from './protocol/long-integers.js';
import { type SupplyChainNode, withNode } from './protocol/supply-chain.js';
import type { Converter } from './sale/currency.js';
import { isOpenTo, seatsOf, withSellableDeals } from './sale/deals.js';
import { publisherOf } from './sale/features.js';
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

type Recipient = Pick<Registration, 'bidder' | 'seats' | 'vendorId'>;

/** The fields that are written apart, since bidders may differ in them. */
const APART = {
  tmax: undefined,
  imp: undefined,
  user: undefined,
  device: undefined,
  source: undefined,
  ext: undefined,
};

/** Writes one request as each bidder may see it. Bidders that see the same share a body, and each part is serialised once. */
export class RequestBodies {
  private readonly privacy: Privacy;
  private readonly ownData: OwnData;
  private readonly imps: Imp[];
  private readonly bodies = new Map<string, Buffer>();
  private readonly writtenImps = new Map<string, string>();
  private readonly writtenHeads = new Map<string, string>();
  private readonly writtenDevices = new Map<Permits, string>();
  private writtenCommon?: string;

  /** `bidders` names all that are registered, whether or not they are asked. */
  constructor(
    private readonly request: BidRequest,
    private readonly settings: Settings,
    private readonly converter: Converter,
    bidders: readonly string[],
  ) {
    this.privacy = privacyOf(request);
    this.ownData = new OwnData(request, bidders);
    this.imps = request.imp.map((imp) =>
      withSellableDeals(withoutShopper(imp), toMicros(settings.floor), converter),
    );
  }

  /** The places of the imps that a bidder may see. With none it must not be called, so ask this before any rate cap. */
  impsOpenTo(recipient: Recipient): number[] {
    const places: number[] = [];
    if (permitsFor(this.privacy, recipient.vendorId) === undefined || this.shutsOut(recipient)) return places;
    this.imps.forEach(({ pmp }, at) => {
      if (!pmp?.private_auction || this.dealsOpenTo(recipient, at)?.length) places.push(at);
    });
    return places;
  }

  /** `imps` are some or all of those that are open to the bidder. */
  bodyFor(recipient: Recipient, imps: OfferedImp[], tmaxMs: number): Buffer {
    const { bidder, vendorId } = recipient;
    const tmax = Math.max(1, Math.floor(tmaxMs));
    const permits = permitsFor(this.privacy, vendorId)! & this.ownData.permitsFor(bidder);
    const headKey = `${permits} ${this.ownData.isAddressed ? bidder : ''}`;
    const impKeys = imps.map(({ at, floorMicros, mediaTypes }) => {
      const deals = this.dealsOpenTo(recipient, at);
      const namesSeats = deals?.some((place) => this.imps[at].pmp!.deals![place].wseat?.length);
      const addressee = namesSeats || this.ownData.isAddressedIn(this.imps[at]) ? bidder : '';
      return `${at} ${floorMicros} ${mediaTypes?.join()} ${deals?.join()} ${addressee}`;
    });
    return getOrCreate(this.bodies, `${tmax} ${headKey};${impKeys.join(';')}`, () => {
      const head = getOrCreate(this.writtenHeads, headKey, () => this.writeHead(bidder, permits));
      const written = imps.map((imp, place) =>
        getOrCreate(this.writtenImps, impKeys[place], () => writeJson(this.impFor(recipient, imp))),
      );
      return Buffer.from(`{"tmax":${tmax}${head},"imp":[${written.join()}]}`);
    });
  }

  /** Whether `wseat` or `bseat` leaves a bidder no seat. One that has registered no seats may bid for any. */
  private shutsOut(recipient: Recipient): boolean {
    const { wseat, bseat } = this.request;
    if (recipient.seats.length === 0 || !(wseat?.length || bseat?.length)) return false;
    const blocked = new Set(bseat?.map(String));
    return !isOpenTo({ wseat }, new Set([...seatsOf(recipient)].filter((seat) => !blocked.has(seat))));
  }

  /** Their places among the imp's deals. */
  private dealsOpenTo(recipient: Recipient, at: number): number[] | undefined {
    const deals = this.imps[at].pmp?.deals;
    if (!deals?.length) return undefined;
    const seats = seatsOf(recipient);
    return deals.flatMap((deal, place) => (isOpenTo(deal, seats) ? place : []));
  }

  /** Every field but `tmax` and `imp`. */
  private writeHead(bidder: string, permits: Permits): string {
    const { request, ownData } = this;
    const { device, source } = fieldsOf(request);
    this.writtenCommon ??= writeFields(withFields(request, APART));
    const writtenDevice = getOrCreate(this.writtenDevices, permits, () =>
      writeFields({ device: scrubbedDevice(device, permits) }),
    );
    const own = {
      user: scrubbedUser(ownData.userFor(bidder), permits),
      ...withNode({ source, ext: ownData.extFor(bidder) }, this.supplyChainNode(), ownData.chainFor(bidder)),
    };
    return this.writtenCommon + writtenDevice + writeFields(own);
  }

  private supplyChainNode(): SupplyChainNode | undefined {
    const asi = this.settings.exchangeDomain;
    const sid = asi && publisherOf(this.request);
    return asi && sid ? { asi, sid, rid: this.request.id, hp: 1 } : undefined;
  }

  private impFor(recipient: Recipient, { at, floorMicros, mediaTypes }: OfferedImp): Imp {
    const { settings, converter, ownData } = this;
    const imp = { ...withMediaOnly(this.imps[at], mediaTypes) };
    if (imp.pmp?.deals) {
      const seats = seatsOf(recipient);
      // Who else is party to a deal is the seller's business.
      const deals = imp.pmp.deals
        .filter((deal) => isOpenTo(deal, seats))
        .map((deal) => ({ ...deal, wseat: deal.wseat?.filter((seat) => seats.has(String(seat))) }));
      imp.pmp = deals.length > 0 ? { ...imp.pmp, deals } : undefined;
    }
    if (ownData.isAddressedIn(imp)) imp.ext = ownData.impExtFor(imp, recipient.bidder);
    return withFloorsRaised(
      imp,
      floorMicros,
      toMicros(settings.floor),
      converter,
      priceStepMicrosOf(settings),
    );
  }
}

/** An object's fields as JSON, each after a comma. */
function writeFields(fields: object): string {
  const written = writeJson(fields).slice(1, -1);
  return written && `,${written}`;
}
