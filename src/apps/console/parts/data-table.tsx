import { Pagination, ScrollArea, Table, VisuallyHidden } from '@mantine/core';
import { type ReactNode, useState } from 'react';

export interface Column<Row> {
  title: string;
  cell: (row: Row, index: number) => ReactNode;
  /** A figure is set flush right, prose may wrap, and a column of actions has no visible title. */
  kind?: 'figure' | 'prose' | 'actions';
}

interface DataTableProps<Row> {
  label: string;
  rows: readonly Row[];
  /** False leaves a column out. */
  columns: (Column<Row> | false)[];
  keyOf?: (row: Row) => string | number;
  pageSize?: number;
}

export function DataTable<Row>({
  label,
  rows,
  keyOf,
  pageSize = 15,
  ...props
}: DataTableProps<Row>): ReactNode {
  const [chosenPage, setPage] = useState(1);
  // A cell keeps its key, and so its open dialog, when another column comes or goes.
  const columns = props.columns.flatMap((column, at) => (column ? { ...column, at } : []));
  const pageCount = Math.ceil(rows.length / pageSize);
  const page = Math.max(1, Math.min(chosenPage, pageCount));
  const first = (page - 1) * pageSize;
  return (
    <>
      <ScrollArea type="auto" offsetScrollbars="present" scrollbars="x">
        <Table className="data-table" aria-label={label} verticalSpacing="xs" highlightOnHover>
          <Table.Thead>
            <Table.Tr>
              {columns.map(({ title, kind, at }) => (
                <Table.Th key={at} c="dimmed" fz="xs" fw={600} data-kind={kind ?? 'plain'}>
                  {kind === 'actions' ? <VisuallyHidden>{title}</VisuallyHidden> : title}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.slice(first, first + pageSize).map((row, place) => (
              <Table.Tr key={keyOf?.(row) ?? first + place}>
                {columns.map(({ title, cell, kind, at }) => (
                  <Table.Td key={at} data-title={title} data-kind={kind ?? 'plain'}>
                    {cell(row, first + place)}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </ScrollArea>
      {pageCount > 1 && (
        <Pagination
          size="sm"
          total={pageCount}
          value={page}
          onChange={setPage}
          getControlProps={(control) => ({ 'aria-label': `${control} page` })}
        />
      )}
    </>
  );
}
