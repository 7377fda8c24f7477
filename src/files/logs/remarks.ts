/** What people write beside a row to say that it no longer stands. */
import { problemAt, shown } from './options.js';
import type { Reading } from './report.js';

/** A sheet that was read with `keepCells`. */
export interface Annotated {
  reading: Reading;
  cells: string[][];
  lines: ArrayLike<number>;
}

const FALLEN =
  'withdrawn|withdrew|superseded|disqualified|cancell?ed|rejected|retracted|void(?:ed)?|invalid|ineligible|non-? ?compliant|not accepted';
const STARTS_FALLEN = new RegExp(`^\\W*(${FALLEN})\\b`, 'i');
const MAY_BE_FALLEN = new RegExp(
  `(?<!not )\\b(${FALLEN})\\b|\\blate\\b(?! (deliver|pay|collect))|\\b(after|missed) (the )?(deadline|clos)`,
  'i',
);
const STANDS = /^\W*(accepted|stands)\b/i;
const FLAG_HEADING = new RegExp(`^(${FALLEN}|late)\\??$`, 'i');
const TICK = /^(y|yes|x|true|1|✓)$/i;
const NOTES_HEADING = /note|comment|remark|status|^$/i;
/** "Void filler" and "Cancelled stamps" are goods. */
const NAMES_HEADING = /descr|title|name|item|product/i;
/** The word stands alone or in brackets, or is followed by its reason. */
const CALLED_OFF =
  /(?:^\W*(?:lot |auction )?|[([]|\s[-–]\s)(withdrawn|cancell?ed|annulled|postponed)\s*(?:$|[-–:;,.*()\]])/i;

/** What a row says in the columns that are not read, such as notes and dates. */
export function remarksAt({ reading, cells }: Annotated, row: number): string[] {
  return cells[row].filter((_, at) => reading.columns[at]?.readAs === 'ignored').map((cell) => cell.trim());
}

/** The word by which a bid is marked as no longer standing. A note that only may mean so is refused. */
export function withdrawalAt({ reading, cells, lines }: Annotated, row: number): string | undefined {
  let doubt: string | undefined;
  for (const [at, { header, readAs }] of reading.columns.entries()) {
    const [remark, isNote] = [cells[row][at].trim(), NOTES_HEADING.test(header)];
    if (readAs !== 'ignored' || !remark || (!isNote && NAMES_HEADING.test(header))) continue;
    const word = (TICK.test(remark) ? FLAG_HEADING.exec(header) : STARTS_FALLEN.exec(remark))?.[1];
    if (word) return word.toLowerCase();
    if (isNote && MAY_BE_FALLEN.test(remark) && !STANDS.test(remark)) doubt = remark;
  }
  if (doubt === undefined) return undefined;
  throw problemAt(
    lines[row],
    `the note ${shown(doubt)} may mean that this row does not count. Start it with "rejected" to leave the row out, or with "accepted" to keep it`,
  );
}

/** Whether a cell says that the row's lot or auction does not take place. */
export function saysCalledOff(cells: string[]): boolean {
  return cells.some((cell) => CALLED_OFF.test(cell));
}

/** As `saysCalledOff`, and also for a note such as "withdrawn by the vendor". */
export function isCalledOffAt({ reading, cells }: Annotated, row: number): boolean {
  const marks = ({ header }: Reading['columns'][number], at: number): boolean => {
    const cell = cells[row][at].trim();
    const word = TICK.test(cell) ? header : NOTES_HEADING.test(header) ? cell : '';
    return /^\W*withdrawn\b/i.test(word);
  };
  return saysCalledOff(cells[row]) || reading.columns.some(marks);
}

/** For a note, which names only the first few. */
export function listOfLines(lines: number[]): string {
  return `line ${lines.slice(0, 20).join(', ')}${lines.length > 20 ? ` and ${lines.length - 20} more` : ''}`;
}
