import { fromMicros } from '../../../core/base/money.js';
import {
  type LadderRequest,
  ladderRequestOf,
  nextLadder,
  pricesToBeatFor,
} from '../../../core/bidding/autobidder/next-ladder.js';
import { type PastOptions, readPastAuctions } from '../../../files/logs/past-auctions.js';
import { formatCell, formatShare } from '../../../files/output/table.js';
import { namingFile, openInput, writeCsvFile } from '../shared/files.js';
import { describeReading, printResult } from '../shared/output.js';

type Flags = PastOptions &
  Omit<LadderRequest, 'values'> & { values: string; lot: number; out?: string; json?: boolean };

export async function printLadder(path: string, flags: Flags): Promise<void> {
  const request = ladderRequestOf(flags, '--values');
  const [{ values }, { lot }] = [request, flags];
  const { auctions, reading } = await readPastAuctions(await openInput(path), flags).catch(namingFile(path));
  const past = pricesToBeatFor(request, auctions);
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
    answer.maxPayment === 0 &&
      `No bid is worth placing: none with a chance of winning is within your values${flags.budget === undefined ? '' : ` and the budget, which is for all ${formatCell(lot)} units of each bid`}.`,
    `Expect to win ${formatCell(answer.expectedUnits)} units for ${formatCell(answer.expectedPayment)}, ` +
      `a profit of ${formatCell(answer.expectedProfit)}. The most that you can pay is ${formatCell(answer.maxPayment)}.`,
  ]);
}
