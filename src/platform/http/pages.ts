/** `rows` were read with a limit of one more than the page's. */
export function pageOf<Row>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => string | number,
): [Row[], string | null] {
  return [rows.slice(0, limit), rows.length > limit ? String(cursorOf(rows[limit - 1])) : null];
}
