import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { Confirm } from '../../parts/confirm.js';
import { type Column, DataTable } from '../../parts/data-table.js';
import { BackButton, NameLink, Note, RowActions, type Status, StatusBadge } from '../../parts/details.js';
import { DownloadButton } from '../../parts/download.js';
import { FormButton } from '../../parts/form-button.js';
import { Page, Section, Stats } from '../../parts/layout.js';
import { useMonth } from '../../parts/month.js';
import { PauseButton } from '../../parts/pause-button.js';
import { useSearchBox } from '../../parts/search.js';
import { Empty, Failure, Loaded } from '../../parts/states.js';
import { useAddress } from '../../shared/address.js';
import { type Answer, api, client } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { matches } from '../../shared/names.js';
import { formatNumber, formatShare, NOTHING } from '../../shared/text.js';
import { ImportedFloors } from '../settings/imported-floors.js';
import { Earnings, formatRevenueShare } from './earnings.js';
import { type Publisher, PUBLISHER_ROUTE, PublisherForm } from './publisher-form.js';
import { usePublishers } from './registered.js';

type Figures = NonNullable<Answer<'/v1/markets/{market}/report'>['rows']>[number];

interface Row {
  id: string;
  /** Absent for one that has sold without being registered. */
  publisher?: Publisher;
  figures?: Figures;
}

function rowsOf(publishers: Publisher[], report: Figures[] = []): Row[] {
  const rows = new Map<string, Row>(
    publishers.map((publisher) => [publisher.id, { id: publisher.id, publisher }]),
  );
  for (const figures of report)
    if (figures.publisher)
      rows.set(figures.publisher, { id: figures.publisher, ...rows.get(figures.publisher), figures });
  return [...rows.values()];
}

function statusOf({ publisher }: Row): Status {
  if (!publisher) return ['yellow', 'Not registered'];
  return publisher.paused ? ['gray', 'Paused'] : ['teal', 'Active'];
}

export function PublishersPage(): ReactNode {
  const [{ id }] = useAddress();
  return id ? <OnePublisher id={id} /> : <AllPublishers />;
}

function OnePublisher({ id }: { id: string }): ReactNode {
  const { month, days, picker } = useMonth();
  return (
    <Page
      title={id}
      about="What this publisher is owed."
      actions={
        <>
          {picker}
          <BackButton href={useMarket().href('publishers')} />
        </>
      }
    >
      <Earnings publisher={id} month={month} days={days} />
      <ImportedFloors key={id} publisher={id} />
    </Page>
  );
}

function AllPublishers(): ReactNode {
  const { path, href, price, perUnit } = useMarket();
  const isAdmin = useIsAdmin();
  const { month, days, picker } = useMonth();
  const [search, searchBox] = useSearchBox('Find a publisher');
  const query = usePublishers();
  const report = api.useQuery('get', '/v1/markets/{market}/report', {
    params: { path, query: { ...days, by: 'publisher' } },
  });
  const figure = (title: string, cell: (figures: Partial<Figures>) => string): Column<Row> => ({
    title,
    kind: 'figure',
    cell: ({ figures = {} }) => (report.data ? cell(figures) : report.error ? NOTHING : '…'),
  });
  const columns: (Column<Row> | false)[] = [
    {
      title: 'Publisher',
      cell: ({ id }) => (
        <NameLink name={id} href={href(`publishers?${new URLSearchParams({ id, month })}`)} />
      ),
    },
    { title: 'Status', cell: (row) => <StatusBadge status={statusOf(row)} /> },
    {
      title: 'Its share',
      kind: 'figure',
      cell: ({ publisher }) => (
        <>
          {formatRevenueShare(publisher?.revenueShare ?? 1)}
          <Note>{Boolean(publisher?.floor) && perUnit(`floor ${price(publisher!.floor)}`)}</Note>
        </>
      ),
    },
    figure('Auctions', ({ auctions = 0 }) => formatNumber(auctions)),
    figure('Filled', ({ slots, slotsFilled = 0 }) => formatShare(slots ? slotsFilled / slots : null)),
    figure('Owed', ({ payout = 0 }) => price(payout)),
    figure('You keep', ({ margin = 0 }) => price(margin)),
    isAdmin && { title: 'Actions', kind: 'actions', cell: (row) => <Actions {...row} /> },
  ];
  return (
    <Page
      title="Publishers"
      about="Those whose space is sold here. One that is not registered is owed the whole price."
      actions={
        <>
          {picker}
          {isAdmin && (
            <FormButton label="New publisher" width="md" leftSection={<Plus size={16} />}>
              {(close) => <PublisherForm onClose={close} />}
            </FormButton>
          )}
        </>
      }
    >
      <Totals month={month} />
      <Section
        title="Terms and payouts"
        actions={
          <>
            {searchBox}
            <PayoutsButton month={month} />
          </>
        }
      >
        <Failure error={report.error} title="The month’s figures could not be read" retry={report.refetch} />
        <Loaded query={query}>
          {(publishers) => {
            const rows = rowsOf(publishers, report.data?.rows).filter(({ id }) => matches(search, id));
            if (rows.length === 0)
              return <Empty title={search ? 'No publisher matches' : 'No publishers yet'} />;
            return <DataTable label="Publishers" rows={rows} keyOf={({ id }) => id} columns={columns} />;
          }}
        </Loaded>
      </Section>
    </Page>
  );
}

function Totals({ month }: { month: string }): ReactNode {
  const { path, price } = useMarket();
  const query = api.useQuery('get', '/v1/markets/{market}/payouts', { params: { path, query: { month } } });
  return (
    <Loaded query={query} height={110}>
      {({ billedRevenue = 0, payout, margin = 0, closed }) => (
        <Stats
          stats={[
            { label: 'Billed to buyers', value: price(billedRevenue), note: 'For publishers’ space' },
            {
              label: 'Owed to publishers',
              value: price(payout),
              note: closed ? 'The month is closed' : 'Pay once the month has ended',
            },
            { label: 'You keep', value: price(margin) },
          ]}
        />
      )}
    </Loaded>
  );
}

function PayoutsButton({ month }: { month: string }): ReactNode {
  const { market, path } = useMarket();
  const params = { path, query: { month, format: 'csv' as const } };
  return (
    <DownloadButton
      label="Payouts CSV"
      fileName={`${market.name}-payouts-${month}.csv`}
      read={() => unwrap(client.GET('/v1/markets/{market}/payouts', { params, parseAs: 'blob' }))}
    />
  );
}

function Actions({ id, publisher }: Row): ReactNode {
  const params = { path: { ...useMarket().path, publisher: id } };
  return (
    <RowActions>
      <FormButton label={publisher ? 'Edit' : 'Register'} title={id} width="md" variant="default" size="xs">
        {(close) => <PublisherForm id={id} publisher={publisher} onClose={close} />}
      </FormButton>
      {publisher && (
        <>
          <PauseButton
            paused={publisher.paused}
            set={(paused) => client.PATCH(PUBLISHER_ROUTE, { params, body: { paused } })}
          />
          <Confirm
            label="Remove"
            question={`Remove the terms of ${id}?`}
            colour="red"
            call={() => client.DELETE(PUBLISHER_ROUTE, { params })}
          >
            It can still sell, and is then owed the whole price. To stop its sales, pause it instead.
          </Confirm>
        </>
      )}
    </RowActions>
  );
}
