import { Button, CloseButton, Group, NumberInput, type NumberInputProps, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { unwrap } from '../../../client/index.js';
import { api, client } from '../../shared/api.js';
import { type MarketTools, useMarket } from '../../shared/context.js';
import type { AuctionRequest, Editable, Market } from '../../shared/format.js';
import { ModelSelect } from '../models/model-select.js';
import { DataTable } from '../../parts/data-table.js';
import { Page, Section } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import { useAuctionId } from './auction-id.js';
import { valueAt, withValue } from './editable.js';
import { Outcome } from './outcome.js';

/** Wider tables cannot be worked with. The numbers beyond stay as they were. */
const EDITABLE_MAX = 12;

interface StartingPoint {
  request: AuctionRequest;
  /** With the settings that the auction is cleared under. */
  market: Market;
  isStored: boolean;
  model: number | null;
}

/** The auction with this id, or else the newest, or else an example. */
async function startingPoint(
  { market, format, path }: MarketTools,
  chosenId: string | null,
): Promise<StartingPoint> {
  const id =
    chosenId ??
    (
      await unwrap(client.GET('/v1/markets/{market}/auctions', { params: { path, query: { limit: 1 } } }))
    ).auctions.at(0)?.id;
  if (id === undefined)
    return { request: format.example(market), market, isStored: false, model: market.activeModel };
  const stored = await unwrap(
    client.GET('/v1/markets/{market}/auctions/{id}', { params: { path: { ...path, id } } }),
  );
  const request = { ...stored.request, expiresAt: undefined };
  return {
    request: format.asCleared?.(request, stored) ?? request,
    market: { ...market, ...stored.settings },
    isStored: true,
    model: stored.model,
  };
}

export function WhatIfPage(): ReactNode {
  const tools = useMarket();
  const id = useAuctionId();
  const start = useQuery({
    queryKey: ['what-if-start', tools.path, id],
    queryFn: () => startingPoint(tools, id),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <Page
      title="What if"
      about="Change any number and see what would happen. A past auction keeps the settings that it had. Nothing is stored, and nobody is charged."
    >
      <Loaded query={start} height={420}>
        {({ request, market, isStored, model }) => (
          <WhatIf
            key={id}
            market={market}
            initial={request}
            initialModel={model ?? 0}
            title={isStored ? `Starting from auction ${request.id}` : 'An example auction'}
          />
        )}
      </Loaded>
    </Page>
  );
}

interface WhatIfProps {
  market: Market;
  initial: AuctionRequest;
  initialModel: number;
  title: string;
}

function WhatIf({ market, initial, initialModel, title }: WhatIfProps): ReactNode {
  const { format, path } = useMarket();
  const [request, setRequest] = useState(initial);
  const [model, setModel] = useState(initialModel);
  const [body] = useDebouncedValue(request, 200);
  const models = api.useQuery('get', '/v1/markets/{market}/models', { params: { path } }).data?.models ?? [];
  const result = useQuery({
    queryKey: ['what-if', path, model, body],
    queryFn: async () => ({
      request: body,
      auction: await unwrap(
        client.POST('/v1/markets/{market}/what-if', { params: { path, query: { model } }, body }),
      ),
    }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <>
      <Editor title={title} market={market} request={request} onChange={setRequest}>
        {format.learning && (
          <ModelSelect
            label="Cleared by"
            versions={models.map(({ version }) => version)}
            value={model}
            onChange={setModel}
          />
        )}
      </Editor>
      <Loaded query={result}>{(outcome) => <Outcome {...outcome} />}</Loaded>
    </>
  );
}

interface EditorProps {
  title: string;
  market: Market;
  request: AuctionRequest;
  onChange: (request: AuctionRequest) => void;
  children: ReactNode;
}

function Editor({ title, market, request, onChange, children }: EditorProps): ReactNode {
  const { format } = useMarket();
  const [editables] = useState(() => format.editables(market, request));
  const [template] = useState(() => request.bids?.[0] ?? format.example(market).bids![0]);
  const bids: { bidder: string; lot?: string }[] = request.bids ?? [];
  const set = (path: Editable['path'], value: unknown): void => onChange(withValue(request, path, value));
  const number = (path: Editable['path']): NumberInputProps => ({
    defaultValue: valueAt(request, path) as number | undefined,
    onValueChange: ({ floatValue }) => set(path, floatValue),
  });
  return (
    <Section title={title}>
      <Group align="flex-end">
        {children}
        {editables.auction.slice(0, EDITABLE_MAX).map(({ label, path }) => (
          <NumberInput key={path.join()} label={label} placeholder="Not set" w={140} {...number(path)} />
        ))}
      </Group>
      <DataTable
        label="Bids to try"
        pageSize={10}
        rows={bids}
        columns={[
          {
            title: 'Bidder',
            cell: ({ bidder }, at) => (
              <TextInput
                size="xs"
                miw={110}
                aria-label={`Bidder ${at + 1}`}
                value={bidder}
                onChange={(event) => set(['bids', at, 'bidder'], event.target.value)}
              />
            ),
          },
          editables.auction.length > 1 &&
            bids.some(({ lot }) => lot) && { title: 'Lot', cell: ({ lot }) => lot },
          ...editables.bid.slice(0, EDITABLE_MAX).map(({ label, path }) => ({
            title: label,
            // Removing a bid moves the others up, so the key makes their fields read their values again.
            cell: ({ bidder }: { bidder: string }, at: number) => (
              <NumberInput
                key={bids.length}
                size="xs"
                miw={80}
                aria-label={`${label} of ${bidder}`}
                {...number(['bids', at, ...path])}
              />
            ),
          })),
          {
            title: 'Remove',
            kind: 'actions',
            cell: ({ bidder }, at) => (
              <CloseButton
                aria-label={`Remove ${bidder}`}
                onClick={() => set(['bids'], bids.toSpliced(at, 1))}
              />
            ),
          },
        ]}
      />
      <Group>
        <Button
          variant="default"
          size="xs"
          leftSection={<Plus size={14} />}
          onClick={() =>
            set(['bids', bids.length], { ...template, id: undefined, bidder: `Bidder ${bids.length + 1}` })
          }
        >
          Add a bid
        </Button>
      </Group>
    </Section>
  );
}
