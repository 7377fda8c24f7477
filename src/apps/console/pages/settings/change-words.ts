import { settingInWords } from '../../parts/setting.js';
import type { Answer } from '../../shared/api.js';
import type { Field } from '../../shared/fields.js';
import { capitalised, counted, modelName, spaced, words } from '../../shared/text.js';
import { plainReason } from '../models/verdict.js';
import { ALL_FIELDS } from './fields.js';

type Change = Answer<'/v1/markets/{market}/changes'>['changes'][number];
type Values = Change['detail'];
type Fields = Record<string, Omit<Field, 'name'>>;

interface Difference {
  label: string;
  /** Absent for what is new, and where the list does not go back far enough. */
  before?: string;
  after: string;
}

export interface Telling {
  summary?: string;
  differences: Difference[];
}

const SETTINGS: Fields = Object.fromEntries(ALL_FIELDS.map((field) => [field.name, field]));

const PARTNER: Fields = {
  origin: { label: 'Address', input: 'text' },
  headers: { label: 'Headers', input: 'names' },
  noticeOrigins: { label: 'Addresses for notices', input: 'names' },
  gzip: { label: 'Compression', input: 'switch' },
  paused: { label: 'Pause', input: 'switch' },
  requestsPerSecond: { label: 'Requests a second', input: 'whole', placeholder: 'No limit' },
  timeoutMs: { label: 'Time to answer', input: 'whole', rules: { suffix: 'ms' }, placeholder: 'No limit' },
  countries: { label: 'Countries', input: 'names', placeholder: 'All' },
  mediaTypes: { label: 'Media types', input: 'names', placeholder: 'All' },
  vendorId: { label: 'GDPR vendor id', input: 'text', describe: String },
  seats: { label: 'Seats', input: 'names' },
};

const PUBLISHER: Fields = {
  floor: SETTINGS.floor,
  revenueShare: { label: 'Share of revenue', input: 'percent' },
  paused: PARTNER.paused,
};

/** Those that say what a new market is. The rest are mostly defaults. */
const AT_CREATION = ['format', 'currency', 'timeZone', 'floor', 'maxUnitPrice', 'items'];

function summaryOf({ action, detail }: Change): string {
  const {
    model = null,
    previous = null,
    reason,
    rules = 0,
    samples = 0,
    publisher,
  } = detail as {
    model?: number | null;
    previous?: number | null;
    rules?: number;
    samples?: number;
  } & Partial<Record<'reason' | 'publisher', string>>;
  const [after, before] = [model, previous].map((version) => modelName(version).toLowerCase());
  const why = reason ? ` ${plainReason(reason)}` : '';
  const whose = publisher ? ` for ${publisher}` : '';
  const summaries: Record<string, string> = {
    promotion: `Promoted ${after}, in place of ${before}.${why}`,
    rollback: `Rolled back to ${after}, from ${before}.${why}`,
    'import-withdrawn': `Withdrew a bid log with ${counted(samples, 'bid')}.`,
    'floors-imported': `Imported ${counted(rules, 'floor rule')}${whose}.`,
    'floors-removed': `Removed the imported floors${whose}.`,
    'bidder-removed': `Removed ${partyIn(detail)}.`,
    'publisher-removed': `Removed ${partyIn(detail)}.`,
  };
  return summaries[action] ?? `${words(action)}.`;
}

function fieldNamed(fields: Fields, name: string): Fields[string] {
  return fields[name] ?? { label: capitalised(spaced(name)), input: 'text' };
}

function partyIn({ bidder, publisher }: Values): string {
  return bidder ? `the partner ${bidder as string}` : `the publisher ${publisher as string}`;
}

/** A change holds only new values, so the old ones are found by replaying the list from its oldest. */
class Replay {
  private readonly settings: Values;
  private readonly parties = new Map<string, Values>();

  constructor(
    currency: string,
    /** Whether the list goes back to the market's creation. */
    private readonly isWhole: boolean,
  ) {
    this.settings = { currency };
  }

  tell(change: Change): Telling {
    const { action, detail } = change;
    if (action === 'created') return this.creation(detail);
    if (action === 'settings-changed') return this.settingsChange(detail);
    if (action === 'bidder-registered' || action === 'publisher-set') return this.partyChange(detail);
    if (action === 'bidder-removed' || action === 'publisher-removed') this.parties.delete(partyIn(detail));
    return { summary: summaryOf(change), differences: [] };
  }

  private get currency(): string {
    return this.settings.currency as string;
  }

  private creation(detail: Values): Telling {
    Object.assign(this.settings, detail);
    const differences = AT_CREATION.filter((name) => detail[name]).map((name) => ({
      label: SETTINGS[name].label,
      after: settingInWords(SETTINGS[name], detail[name], this.currency),
    }));
    return { summary: 'Created the market.', differences };
  }

  private settingsChange(detail: Values): Telling {
    const [before, currencyBefore] = [{ ...this.settings }, this.currency];
    Object.assign(this.settings, detail);
    const differences = Object.keys(detail).map((name) => {
      const field = fieldNamed(SETTINGS, name);
      const isKnown = this.isWhole || name in before;
      return {
        label: field.label,
        before: isKnown ? settingInWords(field, before[name], currencyBefore) : undefined,
        after: settingInWords(field, detail[name], this.currency),
      };
    });
    return { differences };
  }

  private partyChange(detail: Values): Telling {
    const { bidder, publisher: _, ...values } = detail;
    const party = partyIn(detail);
    const old = this.parties.get(party);
    this.parties.set(party, values);
    const differences = Object.keys(values).flatMap((name) => {
      const field = fieldNamed(bidder ? PARTNER : PUBLISHER, name);
      const [before, after] = [old, values].map((side) => settingInWords(field, side?.[name], this.currency));
      return before === after ? [] : [{ label: field.label, before: old && before, after }];
    });
    return { summary: `${old ? 'Changed' : this.isWhole ? 'Added' : 'Saved'} ${party}.`, differences };
  }
}

/** The changes come, and stay, newest first. */
export function inWords(changes: Change[], currency: string): (Change & Telling)[] {
  const replay = new Replay(currency, changes.at(-1)?.action === 'created');
  return changes
    .toReversed()
    .map((change) => ({ ...change, ...replay.tell(change) }))
    .toReversed();
}
