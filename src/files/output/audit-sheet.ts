import { DateTime } from 'luxon';
import { type Estimate, Z_95 } from '../../core/base/statistics.js';
import type { Regret, Sheet } from '../../core/learning/audit/sheet.js';
import { SEARCH_NAMES, shiftName } from '../../core/learning/audit/wording.js';
import type { Block } from './page.js';
import { type Cell, formatCell, present } from './table.js';

const CHANGES_SHOWN = 6;
const GAIN_COLUMNS = ['Average gain', '±', 'Bidder who gains most', '99 in 100 gain at most', 'Largest gain'];

/** What an audit's job yields. */
export interface AuditResult {
  /** Null for what serves without a model. */
  model: number | null;
  sheet: Sheet;
}

/** When the audit was asked for, and the market's settings. */
interface Circumstances {
  createdAt: string;
  currency?: string;
  timeZone?: string;
}

export function sheetTitle(market: string, { model = null }: Partial<AuditResult>): string {
  return `Audit of ${market}, ${model === null ? 'without a model' : `model ${model}`}`;
}

/** The audit sheet, for a terminal or a page. */
export function sheetBlocks(
  sheet: Sheet,
  { createdAt, currency = 'USD', timeZone = 'UTC' }: Circumstances,
): Block[] {
  const { regret, regretBudget, shifts, reduced } = sheet;
  const money = (amount: number): string => `${formatCell(amount)} ${currency}`;
  const date = DateTime.fromISO(createdAt, { zone: timeZone, locale: 'en-GB' }).toFormat(
    'd MMMM yyyy, HH:mm (z)',
  );
  const finding = `The most that any bidder was found to gain by lying is ${money(regret.worstBidder)} an auction, on average. That is ${sheet.withinBudget ? 'within' : 'above'} the budget of ${money(regretBudget)}.`;

  return present<Block>([
    `Audited on ${date}. All amounts are in ${currency}.`,
    sheet.withinBudget ? finding : { warning: finding },
    `The audit took the bids in ${formatCell(sheet.auctions)} auctions as the bidders' true values. In ${formatCell(sheet.cases)} cases, each one bidder in one auction, it searched for another bid that would have paid better. A search can miss a lie, so this is evidence and not proof.`,
    `${sheet.description} A bid states: ${listed(sheet.entries, 20)}.`,
    `With honest bids, the market gains ${withError(sheet.gain)} ${currency} an auction. A cost counts as a negative gain, and ± is one standard error.`,
    reduced && {
      warning: `To keep within the limit on an audit's work, ${reduced.to.cases} of ${reduced.from.cases} cases were tried, at an effort of ${reduced.to.effort} where ${reduced.from.effort} was asked for.`,
    },
    ...searchBlocks(sheet, currency),
    ...(shifts.length > 0
      ? [
          { heading: 'If the bidders changed' },
          'A shorter search was made with the values changed in each of these ways.',
          {
            columns: ['Change', 'The market gains', ...GAIN_COLUMNS],
            rows: shifts.map((shift) => [
              shiftName(shift.name),
              withError(shift.gain),
              ...cellsOf(shift.regret),
            ]),
          },
        ]
      : []),
    { heading: 'The lies that paid most' },
    liesBlock(sheet),
    ...claimsBlocks(sheet),
  ]);
}

function searchBlocks({ oracles, regret, transferGap }: Sheet, currency: string): Block[] {
  return present<Block>([
    { heading: 'What each search found' },
    {
      columns: ['Search', 'Tries in each case', 'Independent', ...GAIN_COLUMNS],
      rows: [
        ...oracles.map((row) => [
          nameOf(row),
          row.evaluationsPerCase,
          row.heldOut ? 'yes' : 'no',
          ...cellsOf(row.regret),
        ]),
        ['Best of all', null, null, ...cellsOf(regret)],
      ],
    },
    ...oracles.flatMap((row) => (row.remark ? [`${nameOf(row)}: ${row.remark}.`] : [])),
    `Neural networks are trained to withstand some searches, and the others are independent. The independent ones found ${transferGap > 0 ? `${formatCell(transferGap)} ${currency}` : 'no'} more for the bidder who gains most.`,
    regret.max > 0 && {
      title: 'Average gain from lying, with 95% intervals. Independent searches are in colour',
      valueLabel: currency,
      bars: oracles.map(({ family, evaluationsPerCase, heldOut, regret: { mean, standardError } }) => ({
        name: `${SEARCH_NAMES[family]} (${evaluationsPerCase})`,
        value: mean,
        low: Math.max(0, mean - Z_95 * standardError),
        high: mean + Z_95 * standardError,
        highlighted: heldOut,
      })),
    },
  ]);
}

function nameOf({ family, budget }: Sheet['oracles'][number]): string {
  return SEARCH_NAMES[family] + (family === 'language-model' ? ` (${budget})` : '');
}

function claimsBlocks({ claims }: Sheet): Block[] {
  if (!claims) return [];
  return [
    { heading: 'False claims of attributes' },
    `The figures above take attributes as verified. Here ${claims[0].cases} suppliers also claim any values within the range seen. Each earns the weight times what it overstates, in money: 0 if nobody checks, and -1 if the contract takes the shortfall back.`,
    {
      columns: ['Weight', ...GAIN_COLUMNS],
      rows: claims.map(({ weight, regret }) => [weight, ...cellsOf(regret)]),
    },
    'The best claims found where nobody checks:',
    liesBlock(claims[0]),
  ];
}

function liesBlock({ misreports }: Pick<Sheet, 'misreports'>): Block {
  if (misreports.length === 0) return 'None gained anything.';
  return {
    columns: ['Bidder', 'Found by', 'Gain', 'True value → bid'],
    rows: misreports.map(({ bidder, oracle, gain, changes }) => {
      const moves = changes.map(({ entry, value, report }) => `${entry} ${value} → ${report}`);
      return [bidder, SEARCH_NAMES[oracle], gain, listed(moves, CHANGES_SHOWN)];
    }),
  };
}

function cellsOf({ mean, standardError, worstBidder, p99, max }: Regret): Cell[] {
  return [mean, Number(standardError.toPrecision(2)), worstBidder, p99, max];
}

function withError({ mean, standardError }: Estimate): string {
  return `${formatCell(mean)} ± ${formatCell(Number(standardError.toPrecision(2)))}`;
}

function listed(parts: string[], most: number): string {
  return parts.slice(0, most).join(', ') + (parts.length > most ? ` and ${parts.length - most} more` : '');
}
