import { Alert, Button, Stack, Text, Title } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CircleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { fromMicros, toMicros } from '../../../../core/base/money.js';
import { unwrap } from '../../../client/index.js';
import { toolsFor } from '../../formats/registry.js';
import { refusalMessages } from '../../parts/field-messages.js';
import { Page, Section, Stats } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import { type Answer, api, client } from '../../shared/api.js';
import { MarketContext, type MarketTools, useMarket } from '../../shared/context.js';
import type { AuctionRequest } from '../../shared/format.js';
import { isSame } from '../../shared/paths.js';
import { counted, formatTime } from '../../shared/text.js';
import { ModelSelect } from '../models/model-select.js';
import { useAddressQuery } from '../../shared/address.js';
import { clearedBy, Outcome } from './outcome.js';
import { Editor, unreadableField } from './what-if-editor.js';

type Stored = Answer<'/v1/markets/{market}/auctions/{id}'>;

/** The auction with this id, or else the newest. Null in a market that has had none. */
async function storedAuction({ path }: MarketTools, chosenId: string | null): Promise<Stored | null> {
  const newest = (): Promise<Answer<'/v1/markets/{market}/auctions'>> =>
    unwrap(client.GET('/v1/markets/{market}/auctions', { params: { path, query: { limit: 1 } } }));
  const id = chosenId ?? (await newest()).auctions.at(0)?.id;
  if (id === undefined) return null;
  return unwrap(client.GET('/v1/markets/{market}/auctions/{id}', { params: { path: { ...path, id } } }));
}

export function WhatIfPage(): ReactNode {
  const tools = useMarket();
  const id = useAddressQuery().get('id');
  const [restarts, setRestarts] = useState(0);
  const start = useQuery({
    queryKey: ['what-if-start', tools.path, id],
    queryFn: () => storedAuction(tools, id),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <Page
      title="What if"
      about="Change any number and see what would happen. A past auction keeps the settings that it had. Nothing is stored, and nobody is charged."
    >
      <Loaded query={start} height={420}>
        {(stored) => (
          <MarketContext
            value={
              stored ? toolsFor({ ...tools.market, ...stored.settings, priceUnit: stored.priceUnit }) : tools
            }
          >
            <WhatIf key={`${restarts} ${id}`} stored={stored} onRestart={() => setRestarts(restarts + 1)} />
          </MarketContext>
        )}
      </Loaded>
    </Page>
  );
}

function startOf(
  { market, format }: MarketTools,
  stored: Stored | null,
): { request: AuctionRequest; model: number } {
  if (!stored) return { request: format.example(market), model: market.activeModel ?? 0 };
  const request = { ...stored.request, expiresAt: undefined };
  return { request: format.asCleared?.(request, stored) ?? request, model: stored.model ?? 0 };
}

function WhatIf({ stored, onRestart }: { stored: Stored | null; onRestart: () => void }): ReactNode {
  const tools = useMarket();
  const { market, format, path } = tools;
  const [initial] = useState(() => startOf(tools, stored));
  const [editables] = useState(() => format.editables(market, initial.request));
  const [trial, setTrial] = useState(initial);
  const [form, setForm] = useState<HTMLFormElement | null>(null);
  const [sent] = useDebouncedValue(trial, 200);
  const isEdited = !isSame(trial, initial);
  const unreadable = unreadableField(trial.request, editables);
  const models = api.useQuery('get', '/v1/markets/{market}/models', { params: { path } }).data?.models ?? [];
  const result = useQuery({
    queryKey: ['what-if', path, sent],
    queryFn: async () => ({
      request: sent.request,
      auction: await unwrap(
        client.POST('/v1/markets/{market}/what-if', {
          params: { path, query: { model: sent.model } },
          body: sent.request,
        }),
      ),
    }),
    enabled: !unreadableField(sent.request, editables) && !(stored && isSame(sent, initial)),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const messages = sent === trial && !unreadable ? refusalMessages(result.error, form) : {};
  const toCorrect = unreadable ? `“${unreadable}”` : Object.keys(messages).length > 0 && 'the marked field';
  const outcome = toCorrect ? (
    <Alert color="yellow" icon={<CircleAlert />}>
      Correct {toCorrect} to see what would happen.
    </Alert>
  ) : (
    <Loaded query={result}>
      {(tried) => (
        <>
          {stored && <Difference before={stored.winners} after={tried.auction.winners} />}
          <Outcome {...tried} />
        </>
      )}
    </Loaded>
  );
  return (
    <>
      <form ref={setForm} onSubmit={(event) => event.preventDefault()}>
        <Section
          title={stored ? `Starting from auction ${stored.id}` : 'An example auction'}
          actions={
            <Button variant="default" size="xs" disabled={!isEdited} onClick={onRestart}>
              Undo my changes
            </Button>
          }
        >
          <Editor
            initial={initial.request}
            editables={editables}
            request={trial.request}
            messages={messages}
            onChange={(request) => setTrial({ ...trial, request })}
          >
            {format.learning && (
              <ModelSelect
                label="Cleared by"
                versions={models.map(({ version }) => version)}
                value={trial.model}
                onChange={(model) => setTrial({ ...trial, model })}
              />
            )}
          </Editor>
        </Section>
      </form>
      {(isEdited || !stored) && <Side title="What would happen">{outcome}</Side>}
      {stored && <WhatHappened stored={stored} />}
    </>
  );
}

function WhatHappened({ stored }: { stored: Stored }): ReactNode {
  const facts = [formatTime(stored.createdAt), useMarket().format.learning && clearedBy(stored)];
  return (
    <Side title="What happened" about={facts.filter(Boolean).join(' · ')}>
      <Outcome auction={stored} request={stored.request} />
    </Side>
  );
}

function Side({ title, about, children }: { title: string; about?: string; children: ReactNode }): ReactNode {
  return (
    <Stack component="section" aria-label={title} gap="sm">
      <div>
        <Title order={2} fz="xl">
          {title}
        </Title>
        <Text size="sm" c="dimmed">
          {about}
        </Text>
      </div>
      {children}
    </Stack>
  );
}

function Difference({ before, after }: Record<'before' | 'after', { payment: number }[]>): ReactNode {
  const { price, perUnit } = useMarket();
  const [was, wouldBe] = [before, after].map((winners) =>
    winners.reduce((micros, { payment }) => micros + toMicros(payment), 0),
  );
  const note = (winners: object[]): string =>
    `${perUnit('Payments')}, for ${counted(winners.length, 'winner')}`;
  return (
    <Stats
      stats={[
        { label: 'As it was', value: price(fromMicros(was)), note: note(before) },
        { label: 'With your changes', value: price(fromMicros(wouldBe)), note: note(after) },
        { label: 'Difference', value: `${wouldBe > was ? '+' : ''}${price(fromMicros(wouldBe - was))}` },
      ]}
    />
  );
}
