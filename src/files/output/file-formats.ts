/** The kinds of file that a table can be exported as. Each name is also the file's ending. */
export const MEDIA_TYPES = {
  parquet: 'application/vnd.apache.parquet',
  csv: 'text/csv; charset=utf-8',
  ndjson: 'application/x-ndjson',
} as const;

export type FileFormat = keyof typeof MEDIA_TYPES;

export const FILE_FORMATS = Object.keys(MEDIA_TYPES) as FileFormat[];
