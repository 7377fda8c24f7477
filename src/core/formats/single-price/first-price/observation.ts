import { Optional, type Static, Type } from '@sinclair/typebox';
import { hashText } from '../../../base/hash.js';
import { LIMITS } from '../../../base/limits.js';
import { fromMicros, toMicros } from '../../../base/money.js';
import { Amount, Closed, Described, Features, Id, Label } from '../../../base/schema.js';
import { COLUMN, FEATURE_PREFIX, normalFeature, normalName } from '../../../samples/table.js';
import { BID_COLUMN } from '../terms/columns.js';
import type { Settings } from '../terms/request.js';
import { CONTROL_ARM } from './arms.js';
import { upToPrebidStep } from './imported-floors.js';
import type { FloorParameters } from './model.js';
import { drawnOf, HOLDOUT_ARM, lowestFloorMicros, segmentTableOf } from './prebid-file.js';
import { columnOf, GPID, PREBID_FIELDS, type Reader, requestOf } from './prebid-readers.js';
import type { FloorRequest, RuleTable } from './rule-table.js';
import { DAY_MS, TRIAL_COLUMN } from './trials.js';

export const ObservationSchema = Closed(
  {
    id: Optional(Id),
    page: Optional(Described(Id, 'Shared by auctions whose floors came from one draw.')),
    signal: Optional(Type.Number()),
    features: Optional(Features),
    floor: Optional(Amount),
    ownFloor: Optional(Described(Amount, "The publisher's own floor, if it is not an imported one.")),
    modelVersion: Optional(Label),
    skipped: Optional(
      Type.Boolean({ description: 'Whether the draw left out floors. Absent if there was no draw.' }),
    ),
    bids: Type.Array(Closed({ bidder: Optional(Label), price: Amount, currency: Optional(Label) }), {
      maxItems: LIMITS.bidsPerAuctionMax,
    }),
    revenue: Optional(Amount),
    currency: Optional(Label),
  },
  'A first-price auction that ran elsewhere.',
);

/** Only a file says when an auction ran. */
export type Observation = Static<typeof ObservationSchema> & { timeMs?: number };

/** `unmatched` was drawn to have floors and met no rule. Only the draw makes `skipped`, and `undrawn` had none. */
export const OBSERVATION_LABELS = ['matched', 'unmatched', 'skipped', 'undrawn'] as const;

interface ObservationContext {
  settings: Settings;
  /** The floors in service. */
  floors: FloorParameters | undefined;
  /** The imported floors under the file that was drawn from. Undefined once they have been replaced. */
  importedUnder?: (modelVersion: string | undefined) => RuleTable<number> | undefined;
  /** Stands for a sender that is not trusted. */
  sender: number | undefined;
  nowMs: number;
}

export interface Reading {
  /** Sample rows, by column. */
  rows: Record<string, string | number | undefined>[];
  label: (typeof OBSERVATION_LABELS)[number];
  timeMs: number;
  bids: { price: number }[];
  /** What counts towards the measured gain. A browser's word is capped by the floors in service, and undefined without them. */
  revenueMicros: number | undefined;
}

const PREBID_COLUMNS = [...PREBID_FIELDS, GPID].map(columnOf);

export function readObservation(observation: Observation, context: ObservationContext): Reading {
  const { floors, sender, nowMs } = context;
  const { page, skipped, modelVersion, revenue } = observation;
  const isTrusted = sender === undefined;
  const timeMs = isTrusted ? Math.min(observation.timeMs ?? nowMs, nowMs) : nowMs;
  const features = Object.entries(observation.features ?? {})
    .map(([name, value]) => [FEATURE_PREFIX + normalName(name), normalFeature(value)] as const)
    .filter(([column]) => isTrusted || PREBID_COLUMNS.includes(column))
    .sort(([one], [other]) => (one < other ? -1 : 1));
  const floorMicros = skipped ? 0 : toMicros(observation.floor ?? 0);
  const { tag, arm, reader = 'js' } = drawnOf(modelVersion) ?? {};
  const featureMap = new Map(features);
  const request = requestOf((column) => featureMap.get(column), reader, !isTrusted);
  const leastMicros = leastMicrosOf(observation, request, context);
  const isControl = arm === HOLDOUT_ARM || arm === CONTROL_ARM || tag === 0;
  // Our own file draws by Prebid's fields alone. Of another's, all that is known is the day and the features.
  const lottery =
    tag === undefined
      ? [Math.floor(timeMs / DAY_MS), features]
      : [tag, features.filter(([column]) => PREBID_COLUMNS.includes(column)), reader, leastMicros];
  const isDrawn = skipped !== undefined || modelVersion !== undefined;
  const shared = {
    ...Object.fromEntries(features),
    [COLUMN.pricing]: 'first-price',
    [COLUMN.time]: timeMs,
    [BID_COLUMN.signal]: isTrusted ? observation.signal : undefined,
    [BID_COLUMN.floorInForce]: floorMicros || undefined,
    [TRIAL_COLUMN.drawnFloor]:
      isDrawn && !isControl && floorMicros > (leastMicros ?? 0) ? floorMicros : undefined,
    [TRIAL_COLUMN.lottery]:
      isDrawn && leastMicros !== undefined ? hashText(JSON.stringify(lottery)) : undefined,
    [TRIAL_COLUMN.page]: page === undefined ? undefined : hashText(page, sender),
    [TRIAL_COLUMN.revenue]: revenue === undefined ? undefined : toMicros(revenue),
    [TRIAL_COLUMN.sender]: sender,
  };
  const bids = observation.bids
    .map(({ bidder, price }) => ({ [COLUMN.bidder]: bidder, [BID_COLUMN.price]: toMicros(price) }))
    .sort((one, other) => other.price - one.price)
    .slice(0, LIMITS.observedBidsMax);
  const [highest = { price: 0 }] = bids;
  const earned =
    revenue === undefined ? (highest.price >= floorMicros ? highest.price : 0) : toMicros(revenue);
  const isMatched =
    floors?.tag === tag && floors ? meetsRule(floors, reader, request) : observation.floor !== undefined;
  const drawnLabel = skipped || arm === HOLDOUT_ARM ? 'skipped' : isMatched ? 'matched' : 'unmatched';
  return {
    // The learner reads an auction's context from its first row, so the others hold only their bids.
    rows: [
      { ...shared, ...bids[0] },
      ...bids.slice(1).map((bid) => ({ ...bid, [COLUMN.pricing]: 'first-price', [COLUMN.time]: timeMs })),
    ],
    label: isDrawn && tag !== 0 ? drawnLabel : 'undrawn',
    timeMs,
    revenueMicros: isTrusted ? earned : floors && Math.min(earned, floors.revenueMax),
    bids: bids.map(({ price }) => ({ price: fromMicros(price) })),
  };
}

/** The floor that the auction would have had without a learned one. */
function leastMicrosOf(
  { ownFloor = 0, modelVersion }: Observation,
  request: FloorRequest,
  { settings, importedUnder }: ObservationContext,
): number | undefined {
  const imported = importedUnder ? importedUnder(modelVersion)?.match(request).value : 0;
  if (imported === undefined) return undefined;
  return Math.max(imported, lowestFloorMicros(settings), upToPrebidStep(toMicros(ownFloor)));
}

const segmentTables = new WeakMap<FloorParameters, Partial<Record<Reader, RuleTable<number>>>>();

function meetsRule(floors: FloorParameters, reader: Reader, request: FloorRequest): boolean {
  const tables = segmentTables.get(floors) ?? {};
  segmentTables.set(floors, tables);
  return (tables[reader] ??= segmentTableOf(floors, reader)).match(request).pattern.size > 0;
}
