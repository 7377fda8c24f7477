import { basename } from 'node:path';
import { backtest } from '../../../core/analysis/backtest/backtest.js';
import { replayReactions } from '../../../core/analysis/backtest/reactions.js';
import { toMicros } from '../../../core/base/money.js';
import { invalid } from '../../../core/base/problem.js';
import { evenRows } from '../../../core/formats/single-price/model/encoding.js';
import { BID_COLUMN } from '../../../core/formats/single-price/terms/columns.js';
import type { PricingRule } from '../../../core/formats/single-price/terms/request.js';
import { quoteRows } from '../../../core/learning/quotes.js';
import type { ColumnSpec } from '../../../core/samples/layout.js';
import { pickRows } from '../../../core/samples/table.js';
import type { ReadOptions } from '../../../files/logs/options.js';
import { writePageFile } from '../shared/files.js';
import type { LearnerFlags } from '../shared/flags.js';
import { offlineMarket, readSamples } from '../shared/offline.js';
import { describeReading, printResult } from '../shared/output.js';
import { describeReactions } from './backtest-reactions.js';
import { describeBacktest, plotBacktest, plotReserves } from './backtest-report.js';

interface BacktestFlags extends ReadOptions, LearnerFlags {
  pricing?: PricingRule;
  format: string;
  floor: number;
  slots: number;
  soleBidders?: boolean;
  train: number;
  report: string | false;
  json?: boolean;
}

const PAYMENT: ColumnSpec = {
  name: BID_COLUMN.payment,
  kind: 'amount',
  aliases: ['price_paid', 'clearing_price'],
};
const PLOTTED_BIDS_MAX = 1000;

export async function backtestLog(file: string, flags: BacktestFlags): Promise<void> {
  const { pricing, format, floor, slots, soleBidders = false, report } = flags;
  if (!pricing) {
    throw invalid(
      'say how these auctions were priced, since bids mean different things under each rule: --pricing second-price (also for ascending auctions), first-price (winners paid their bids) or myerson',
    );
  }
  const market = offlineMarket({ format, floor }, flags);
  const layout = market.format.logLayout(market.settings);
  const { samples, reading } = await readSamples(
    file,
    { ...layout, columns: [...layout.columns, PAYMENT] },
    { ...flags, pricing },
  );
  const plan = { pricing, slots, soleBidders, floorMicros: toMicros(floor), trainingShare: flags.train };
  const { result: replayed, test, gains } = await backtest(samples, plan, market);
  const result = { ...replayed, ...(await replayReactions(samples, replayed, market)) };
  const blocks = [...describeBacktest(result), ...describeReactions(result)];
  if (report) {
    const bids = pickRows(test, evenRows(test.rowCount, PLOTTED_BIDS_MAX));
    const reserves = result.verdict
      ? await quoteRows(market.format, market.settings, market.model, bids)
      : undefined;
    await writePageFile(report, `Backtest of ${file === '-' ? 'a bid log' : basename(file)}`, [
      ...blocks,
      ...plotBacktest(result, gains),
      plotReserves(bids, reserves),
      { heading: 'How the log was read' },
      ...describeReading(reading),
    ]);
  }
  const { columns, ...fileReading } = reading;
  printResult(flags, { pricing, format, ...result, columns, file: fileReading, report: report || null }, [
    ...describeReading(reading),
    ...blocks,
    ...(report ? [`The report, with plots, is in ${report}.`] : []),
  ]);
}
