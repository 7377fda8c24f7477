import { type Estimate, Z_95 } from '../../core/base/statistics.js';
import type { Regret, Sheet } from '../../core/learning/audit/sheet.js';
import type { Block } from './page.js';
import { type Cell, formatCell, present } from './table.js';

const CHANGES_SHOWN = 6;
const REGRET_COLUMNS = ['Mean', '±', 'Worst bidder', '99th percentile', 'Most'];

/** What an audit's job yields. */
export interface AuditResult {
  /** Null for what serves without a model. */
  model: number | null;
  sheet: Sheet;
}

export function sheetTitle(market: string, { model = null }: Partial<AuditResult>): string {
  return `Robustness sheet: ${market}, ${model === null ? 'no model' : `model ${model}`}`;
}

/** The robustness sheet, for a terminal or a page. */
export function sheetBlocks(sheet: Sheet): Block[] {
  const { regret, regretBudget, oracles, shifts, reduced } = sheet;
  const finding = `The worst bidder's regret is ${formatCell(regret.worstBidder)} an auction, ${sheet.withinBudget ? 'within' : 'above'} the budget of ${formatCell(regretBudget)}.`;

  return present<Block>([
    sheet.withinBudget ? finding : { warning: finding },
    `${sheet.description} Entries: ${listed(sheet.entries, 20)}.`,
    `On ${sheet.auctions} auctions, with their bids taken as true values, the market gains ${withError(sheet.gain)} an auction. Misreports were sought in ${sheet.cases} cases. Regret is what the best one found gains over the truth, so it is a lower bound and not a proof. ± is one standard error.`,
    reduced && {
      warning: `To keep within the limit on an audit's work, ${reduced.to.cases} of ${reduced.from.cases} cases were tried, at an effort of ${reduced.to.effort} where ${reduced.from.effort} was asked for.`,
    },
    { heading: 'Regret by oracle and budget' },
    {
      columns: ['Oracle', 'Held out', 'Evaluations', ...REGRET_COLUMNS],
      rows: [
        ...oracles.map((row) => [
          `${row.family}: ${row.budget}`,
          row.heldOut ? 'yes' : 'no',
          row.evaluationsPerCase,
          ...cellsOf(row.regret),
        ]),
        ['best of all', null, null, ...cellsOf(regret)],
      ],
    },
    ...oracles.flatMap(({ family, remark }) => (remark ? [`The ${family} oracle: ${remark}.`] : [])),
    `The transfer gap, by which held-out oracles find more than those that networks are trained against, is ${formatCell(sheet.transferGap)}.`,
    regret.max > 0 && chartOf(oracles),
    ...(shifts.length > 0
      ? [
          { heading: 'Shifted distributions' },
          `Searched by ${shifts[0].oracles}.`,
          {
            columns: ['Shift', 'Gain', ...REGRET_COLUMNS],
            rows: shifts.map((shift) => [shift.name, withError(shift.gain), ...cellsOf(shift.regret)]),
          },
        ]
      : []),
    { heading: 'The best misreports found' },
    misreportsBlock(sheet),
    ...claimsBlocks(sheet),
  ]);
}

function claimsBlocks({ claims }: Sheet): Block[] {
  if (!claims) return [];
  return [
    { heading: 'False claims of attributes' },
    `The regret above takes attributes as verified. Here ${claims[0].cases} suppliers also claim any values within the range seen. Each earns the weight times what it overstates, in money: 0 if nobody checks, and -1 if the contract takes the shortfall back.`,
    {
      columns: ['Weight', ...REGRET_COLUMNS],
      rows: claims.map(({ weight, regret }) => [weight, ...cellsOf(regret)]),
    },
    'The best claims found where nobody checks:',
    misreportsBlock(claims[0]),
  ];
}

function chartOf(oracles: Sheet['oracles']): Block {
  return {
    title: 'Mean regret, with 95% intervals. Held-out oracles are in colour',
    valueLabel: 'Regret',
    bars: oracles.map(({ family, budget, heldOut, regret: { mean, standardError } }) => ({
      name: family === 'language-model' ? family : `${family}: ${budget}`,
      value: mean,
      low: Math.max(0, mean - Z_95 * standardError),
      high: mean + Z_95 * standardError,
      highlighted: heldOut,
    })),
  };
}

function misreportsBlock({ misreports }: Pick<Sheet, 'misreports'>): Block {
  if (misreports.length === 0) return 'None gained anything.';
  return {
    columns: ['Bidder', 'Oracle', 'Gain', 'Value → report'],
    rows: misreports.map(({ bidder, oracle, gain, changes }) => {
      const moves = changes.map(({ entry, value, report }) => `${entry} ${value} → ${report}`);
      return [bidder, oracle, gain, listed(moves, CHANGES_SHOWN)];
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
