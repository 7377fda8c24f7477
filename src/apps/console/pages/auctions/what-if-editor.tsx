import { Button, CloseButton, Group, NativeSelect, TextInput } from '@mantine/core';
import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Column, DataTable } from '../../parts/data-table.js';
import type { Messages } from '../../parts/field-messages.js';
import { NumberField, type NumberFieldProps } from '../../parts/number-field.js';
import { useMarket } from '../../shared/context.js';
import type { AuctionRequest, ConsoleFormat, Editable } from '../../shared/format.js';
import { nameOf, type Path } from '../../shared/paths.js';
import { valueAt, withValue } from './editable.js';

/** Wider tables cannot be worked with. The numbers beyond stay as they were. */
const EDITABLE_MAX = 12;
const BIDS_A_PAGE = 30;

export type Editables = ReturnType<ConsoleFormat['editables']>;
type Bid = { bidder: string; lot?: string };

interface EditorProps {
  initial: AuctionRequest;
  editables: Editables;
  request: AuctionRequest;
  messages: Messages;
  onChange: (request: AuctionRequest) => void;
  /** Further fields for the whole auction. */
  children: ReactNode;
}

const bidsOf = (request: AuctionRequest): Bid[] => request.bids ?? [];

/** The label of the first field whose text is not a number that it takes. */
export function unreadableField(request: AuctionRequest, editables: Editables): string | undefined {
  const firstIn = (part: unknown, fields: Editable[]): string | undefined =>
    fields.find(({ path }) => Number.isNaN(valueAt(part, path)))?.label;
  const bid = bidsOf(request).find((one) => firstIn(one, editables.bid));
  return bid ? `${firstIn(bid, editables.bid)} of ${bid.bidder}` : firstIn(request, editables.auction);
}

/** It takes only what can be seen and edited from its template, so that it has no hidden deal or floor. */
function newBid(template: Bid, fields: Editable[], taken: Bid[]): Bid {
  const names = new Set(taken.map(({ bidder }) => bidder));
  let number = 1;
  while (names.has(`New bidder ${number}`)) number++;
  return fields
    .filter(({ path }) => valueAt(template, path) !== undefined)
    .reduce<Bid>((bid, { path }) => withValue(bid, path, valueAt(template, path)), {
      bidder: `New bidder ${number}`,
      lot: template.lot,
    });
}

export function Editor(props: EditorProps): ReactNode {
  const { initial, editables, request, onChange, children } = props;
  const { market, format } = useMarket();
  const bids = bidsOf(request);
  // A row keeps its key when one above it is removed, and so keeps any text that is half typed.
  const [keys, setKeys] = useState(() => bids.map((_, at) => at));
  const add = (): void => {
    const template = bidsOf(initial)[0] ?? bidsOf(format.example(market))[0];
    setKeys([...keys, (keys.at(-1) ?? 0) + 1]);
    onChange(
      withValue(
        request,
        ['bids', bids.length],
        newBid(template, editables.bid, [...bidsOf(initial), ...bids]),
      ),
    );
  };
  const remove = (at: number): void => {
    setKeys(keys.toSpliced(at, 1));
    onChange(withValue(request, ['bids'], bids.toSpliced(at, 1)));
  };
  return (
    <>
      <Group align="flex-start">
        {children}
        {editables.auction.slice(0, EDITABLE_MAX).map(({ label, unit, path }) => (
          <NumberField
            key={path.join()}
            label={label}
            placeholder="Not set"
            w={140}
            {...numberAt(props, unit, path)}
          />
        ))}
      </Group>
      <DataTable
        label="Bids to try"
        pageSize={BIDS_A_PAGE}
        rows={bids.map(({ bidder }, at) => ({ bidder, key: keys[at] }))}
        keyOf={({ key }) => key}
        columns={[
          ...bidColumns(props),
          {
            title: 'Remove',
            kind: 'actions',
            cell: ({ bidder }, at) => (
              <CloseButton aria-label={`Remove ${bidder}`} onClick={() => remove(at)} />
            ),
          },
        ]}
      />
      <Group>
        <Button variant="default" size="xs" leftSection={<Plus size={14} />} onClick={add}>
          Add a bid
        </Button>
      </Group>
    </>
  );
}

function placeOf({ messages }: EditorProps, path: Path): object {
  return {
    'data-field': nameOf(path),
    error: messages[nameOf(path)],
    errorProps: { fz: 'xs', style: { whiteSpace: 'normal' } },
  };
}

function numberAt(props: EditorProps, unit: Editable['unit'], path: Path): NumberFieldProps {
  const { request, onChange } = props;
  return {
    ...placeOf(props, path),
    unit,
    min: unit === 'number' ? -Infinity : 0,
    value: valueAt(request, path) as number | undefined,
    onChange: (value) => onChange(withValue(request, path, value ?? undefined)),
  };
}

function bidColumns(props: EditorProps): (Column<Bid> | false)[] {
  const { initial, editables, request, onChange } = props;
  const lots = [...new Set(bidsOf(initial).flatMap(({ lot }) => lot ?? []))];
  const textAt = (at: number, name: keyof Bid): object => ({
    ...placeOf(props, ['bids', at, name]),
    size: 'xs',
    miw: 110,
    value: bidsOf(request)[at][name],
    onChange: ({ target }: { target: { value: string } }) =>
      onChange(withValue(request, ['bids', at, name], target.value)),
  });
  return [
    {
      title: 'Bidder',
      cell: (_, at) => <TextInput aria-label={`Bidder ${at + 1}`} {...textAt(at, 'bidder')} />,
    },
    lots.length > 1 && {
      title: 'Lot',
      cell: ({ bidder }, at) => (
        <NativeSelect aria-label={`Lot of ${bidder}`} data={lots} {...textAt(at, 'lot')} />
      ),
    },
    ...editables.bid.slice(0, EDITABLE_MAX).map(({ label, unit, path }) => ({
      title: label,
      cell: ({ bidder }: Bid, at: number) => (
        <NumberField
          size="xs"
          miw={110}
          aria-label={`${label} of ${bidder}`}
          {...numberAt(props, unit, ['bids', at, ...path])}
        />
      ),
    })),
  ];
}
