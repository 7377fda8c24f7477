import { fromMicros } from '../../../core/base/money.js';
import {
  checkLadderRequest,
  type LadderRequest,
  nextLadder,
} from '../../../core/bidding/autobidder/next-ladder.js';
import { pricesToBeatIn } from '../../../core/bidding/autobidder/past-auctions.js';
import { parseValues } from '../../../core/bidding/autobidder/settings.js';
import { type PastOptions, readPastAuctions } from '../../../files/logs/past-auctions.js';
import { formatCell, formatShare } from '../../../files/output/table.js';
import { namingFile, openInput, writeCsvFile } from '../shared/files.js';
import { describeReading, printResult } from '../shared/output.js';

type Flags = PastOptions &
  Omit<LadderRequest, 'values'> & { values: string; lot: number; out?: string; json?: boolean };

export async function printLadder(path: string, flags: Flags): Promise<void> {
  const { pricing, lot, budget, minReturn, alpha, floor, priceStep } = flags;
  const values = parseValues(flags.values, '--values');
  const request = checkLadderRequest({ values, pricing, lot, budget, minReturn, alpha, floor, priceStep });
  const { auctions, reading } = await readPastAuctions(await openInput(path), flags).catch(namingFile(path));
  const past = pricesToBeatIn(auctions, { unitCount: values.length, lot, floor });
  const answer = nextLadder(request, past);
  const bids = answer.ladder.map((price, at) => ({ price, value: values[at], chance: answer.chances[at] }));
  if (flags.out) {
    const rows = bids
      .filter(({ price }) => price > 0)
      .map(({ price, value, chance }) => [lot, price, value, chance]);
    await writeCsvFile(flags.out, { columns: ['quantity', 'price', 'value', 'chance'], rows });
  }
  const latest = past
    .slice(-5)
    .map(([priceMicros]) =>
      priceMicros < Infinity ? formatCell(fromMicros(Math.max(0, priceMicros - 1))) : 'none',
    );
  printResult(flags, { ...answer, reading }, [
    ...describeReading(reading),
    `Auctions learned from: ${formatCell(answer.auctions)}. The latest prices to beat, oldest first: ${latest.join('; ')}.`,
    {
      columns: ['Quantity', 'Value', 'Bid', 'Chance of winning'],
      rows: bids.map(({ price, value, chance }) => [
        lot,
        value,
        price > 0 ? String(price) : 'none',
        formatShare(chance),
      ]),
    },
    `Expect to win ${formatCell(answer.expectedUnits)} units for ${formatCell(answer.expectedPayment)}, ` +
      `a profit of ${formatCell(answer.expectedProfit)}. The most that you can pay is ${formatCell(answer.maxPayment)}.`,
  ]);
}
