// What a request addresses to one bidder by name, in the places where Prebid puts it. No bidder sees another's.
import { getOrCreate } from '../../../core/base/groups.js';
import { withFields } from '../../../core/base/with-fields.js';
import type { BidRequest, Imp } from '../protocol/bid-request.js';
import { fieldsOf, isObject, type JsonObject, listOf, textOf, withOnly } from '../protocol/json.js';
import { EVERYTHING, PERMIT, type Permits } from './permits.js';

/** The rest of `ext.prebid` instructs the exchange, and may name other bidders or hold their data. */
const SHARED_REQUEST_FIELDS = ['channel', 'currency', 'integration', 'sdk', 'server'];
const SHARED_IMP_FIELDS = ['adunitcode', 'is_rewarded_inventory', 'options', 'storedrequest'];
/** These keep their meaning in `imp.ext`, even if a bidder has the same name. */
const IMP_EXTENSIONS = new Set(['ae', 'context', 'data', 'gpid', 'outcry', 'prebid', 'skadn', 'tid']);
/** A rule in `eidpermissions` is matched by the first of these that it has. */
const EID_FIELDS = ['source', 'inserter', 'matcher', 'mm'];

/** Prebid compares bidders' names without regard to case. */
function isName(written: unknown, bidder: string): boolean {
  return textOf(written)?.toLowerCase() === bidder.toLowerCase();
}

function isListed(bidders: unknown, bidder: string): boolean {
  return listOf(bidders).some((name) => name === '*' || isName(name, bidder));
}

function ownEntryOf(byBidder: unknown, bidder: string): JsonObject | undefined {
  const entry = Object.entries(fieldsOf(byBidder)).find(([name]) => isName(name, bidder));
  return entry && Object.fromEntries([entry]);
}

export class OwnData {
  /** Whether bidders may differ in what they see outside the imps. */
  readonly isAddressed: boolean;
  private readonly prebid: JsonObject;
  private readonly names: Set<string>;
  /** The bidders who may see an extended id, by a field of the id and its value. */
  private readonly eidReaders = new Map<string, Set<string | undefined>>();

  constructor(
    private readonly request: BidRequest,
    private readonly bidders: readonly string[],
  ) {
    const { ext, user } = fieldsOf(request);
    const { prebid } = fieldsOf(ext);
    this.prebid = fieldsOf(prebid);
    this.isAddressed = prebid !== undefined || fieldsOf(fieldsOf(user).ext).prebid !== undefined;
    this.names = new Set(bidders.map((name) => name.toLowerCase()));
    for (const rule of listOf(fieldsOf(this.prebid.data).eidpermissions).map(fieldsOf)) {
      const field = EID_FIELDS.find((name) => textOf(rule[name]) !== undefined);
      if (!field) continue;
      const readers = getOrCreate(this.eidReaders, eidKeyOf(rule, field), () => new Set());
      for (const name of listOf(rule.bidders)) readers.add(textOf(name)?.toLowerCase());
    }
  }

  /** `data.bidders` lists those who may see the publisher's own data about its user. */
  permitsFor(bidder: string): Permits {
    const { bidders } = fieldsOf(this.prebid.data);
    return listOf(bidders).length === 0 || isListed(bidders, bidder)
      ? EVERYTHING
      : EVERYTHING & ~PERMIT.profile;
  }

  userFor(bidder: string): unknown {
    const { user } = fieldsOf(this.request);
    if (!isObject(user)) return user;
    // A `buyeruid` is one bidder's id for the person, and the request does not say whose.
    const buyeruid = this.bidders.length === 1 ? user.buyeruid : undefined;
    if (!this.isAddressed) return withFields(user, { buyeruid });
    const { prebid, eids } = fieldsOf(user.ext);
    const [ownId] = Object.values(ownEntryOf(fieldsOf(prebid).buyeruids, bidder) ?? {});
    return withFields(user, {
      buyeruid: textOf(ownId) ?? buyeruid,
      eids: this.eidsFor(user.eids, bidder),
      ext: isObject(user.ext)
        ? withFields(user.ext, { prebid: undefined, eids: this.eidsFor(eids, bidder) })
        : user.ext,
    });
  }

  extFor(bidder: string): unknown {
    const { ext } = fieldsOf(this.request);
    if (!isObject(ext) || ext.prebid === undefined) return ext;
    const bidderparams = ownEntryOf(this.prebid.bidderparams, bidder);
    return { ...ext, prebid: { ...withOnly(this.prebid, SHARED_REQUEST_FIELDS), bidderparams } };
  }

  /** The supply chain that `ext.prebid.schains` gives this bidder, or else all bidders. */
  chainFor(bidder: string): unknown {
    const chains = listOf(this.prebid.schains).map(fieldsOf);
    const own = chains.find(({ bidders }) => listOf(bidders).some((name) => isName(name, bidder)));
    return (own ?? chains.find(({ bidders }) => isListed(bidders, bidder)))?.schain;
  }

  isAddressedIn({ ext }: Imp): boolean {
    return isObject(ext) && Object.keys(ext).some((name) => name === 'prebid' || this.namesBidder(name));
  }

  /** Older versions of Prebid put a bidder's parameters straight into `imp.ext`, under its name. */
  impExtFor(imp: Imp, bidder: string): JsonObject {
    const fields = Object.entries(fieldsOf(imp.ext));
    const ext = Object.fromEntries(
      fields.filter(([name]) => !this.namesBidder(name) || isName(name, bidder)),
    );
    if (ext.prebid === undefined) return ext;
    const own = ownEntryOf(fieldsOf(ext.prebid).bidder, bidder);
    return { ...ext, prebid: { ...withOnly(ext.prebid, SHARED_IMP_FIELDS), bidder: own } };
  }

  private namesBidder(field: string): boolean {
    return this.names.has(field.toLowerCase()) && !IMP_EXTENSIONS.has(field);
  }

  private eidsFor(eids: unknown, bidder: string): unknown {
    if (this.eidReaders.size === 0) return eids;
    const own = listOf(eids).filter((eid) =>
      EID_FIELDS.every((field) => {
        const readers = this.eidReaders.get(eidKeyOf(fieldsOf(eid), field));
        return !readers || readers.has('*') || readers.has(bidder.toLowerCase());
      }),
    );
    return own.length > 0 ? own : undefined;
  }
}

function eidKeyOf(fields: JsonObject, field: string): string {
  return `${field} ${textOf(fields[field])?.toLowerCase() ?? ''}`;
}
