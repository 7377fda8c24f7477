import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { DataTable } from '../../parts/data-table.js';
import { NameLink, Note, RowActions, StatusBadge } from '../../parts/details.js';
import { DownloadButton } from '../../parts/download.js';
import { Section, Stats } from '../../parts/layout.js';
import { useSearchBox } from '../../parts/search.js';
import { Empty, Loaded } from '../../parts/states.js';
import { client } from '../../shared/api.js';
import { useMarket, useParty } from '../../shared/context.js';
import { matches } from '../../shared/names.js';
import type { ResultRow, Sale } from '../../shared/sale-format.js';
import { capitalised, formatNumber, NOTHING, sentence, words as inWords } from '../../shared/text.js';
import { descriptionOf, Lots } from './lots.js';
import { resultRowsOf } from './result-rows.js';
import { SALE_ROUTE } from './words.js';

const RESULTS: Record<string, string> = {
  'below-floor': 'Below the reserve',
  'below-cost': 'Below the reserve',
  'below-reserve': 'Below the reserve',
  'above-max-unit-price': 'Price too high',
  'above-adjusted-cap': 'Too high for its quality',
  'outside-limit': 'Outside a requirement',
  tied: 'Lost a tie',
  unsold: 'No winner',
  deleted: 'No longer kept',
  refused: 'Could not be decided',
};

const isWon = ({ result }: ResultRow): boolean => result === 'won';

export function Results({ sale }: { sale: Sale }): ReactNode {
  const { market, format, path, price } = useMarket();
  const { words } = format.sale;
  const party = useParty();
  const [search, searchBox] = useSearchBox('Find a lot or a name');
  const read = (rows: 'winners' | 'bids'): Promise<Blob> =>
    unwrap(
      client.GET(`${SALE_ROUTE}/results`, {
        params: { path: { ...path, sale: sale.name }, query: { rows } },
        parseAs: 'blob',
      }),
    );
  const query = useQuery({
    queryKey: ['results', market.name, sale.name],
    queryFn: async () => resultRowsOf(await (await read('winners')).text()),
    staleTime: 'static',
  });
  const downloads = (
    <>
      {searchBox}
      <DownloadButton
        label="Results CSV"
        fileName={`${sale.name}-results.csv`}
        read={() => read('winners')}
      />
      {!party && (
        <DownloadButton
          label={`Every ${words.bid} CSV`}
          fileName={`${sale.name}-${words.bid}s.csv`}
          read={() => read('bids')}
        />
      )}
    </>
  );
  return (
    <Loaded query={query} height={320}>
      {(rows) => {
        const wins = rows.filter(isWon);
        const wonCount = new Set(wins.map(({ auction }) => auction)).size;
        const totalMicros = wins.reduce(
          (total, { payment = 0 }) => total + BigInt(Math.round(payment * 1e6)),
          0n,
        );
        return (
          <>
            <Stats
              stats={[
                {
                  label: party ? 'Lots that you won' : 'Lots with a winner',
                  value: `${formatNumber(wonCount)} of ${formatNumber(sale.auctionCount)}`,
                },
                {
                  label: 'Total',
                  value: price(`${totalMicros}e-6`),
                  note: party ? 'It is on your statement' : 'Each winner’s part is under Billing',
                },
              ]}
            />
            <Section title="Results" actions={downloads}>
              <ResultTable
                sale={sale}
                rows={rows.filter(({ auction, bidder }) => matches(search, auction, bidder))}
              />
            </Section>
            {format.sale.hasAward && !party && <Awards sale={sale} rows={rows} search={search} />}
          </>
        );
      }}
    </Loaded>
  );
}

function ResultTable({ sale, rows }: { sale: Sale; rows: ResultRow[] }): ReactNode {
  const { format, href, price } = useMarket();
  const { words } = format.sale;
  const lots = new Map(sale.auctions.map((lot) => [lot.id, lot]));
  if (rows.length === 0) return <Empty title={`No ${words.bid}s to show`} />;
  return (
    <DataTable
      label="Results"
      rows={rows}
      columns={[
        {
          title: 'Lot',
          cell: (row) =>
            isStored(row) ? (
              <NameLink
                name={row.auction}
                href={href(`auctions?${new URLSearchParams({ id: row.auction })}`)}
                note={descriptionOf(lots.get(row.auction)!)}
              />
            ) : (
              row.auction
            ),
        },
        { title: 'Result', cell: (row) => <Result {...row} /> },
        { title: words.bidder, cell: ({ bidder }) => bidder ?? NOTHING },
        {
          title: capitalised(words.bid),
          kind: 'prose',
          cell: (row) =>
            row.bidder === undefined ? NOTHING : format.sale.describeBid(format.sale.bidOfResult(row), price),
        },
        'winningsOf' in format.sale && {
          title: 'Gets',
          cell: (row) => (isWon(row) ? format.sale.winningsOf!(row) : NOTHING),
        },
        {
          title: words.payment,
          kind: 'figure',
          cell: ({ payment }) => (payment === undefined ? NOTHING : price(payment)),
        },
      ]}
    />
  );
}

/** A lot that was refused or has passed out of retention has no auction to read. */
function isStored({ result }: ResultRow): boolean {
  return result !== 'deleted' && !result.startsWith('refused');
}

function Result(row: ResultRow): ReactNode {
  const [code, ...why] = row.result.split(': ');
  return (
    <>
      <StatusBadge status={[isWon(row) ? 'teal' : 'gray', RESULTS[code] ?? inWords(code)]} />
      <Note>{why.length > 0 && sentence(why.join(': '))}</Note>
    </>
  );
}

function Awards({ sale, rows, search }: { sale: Sale; rows: ResultRow[]; search: string }): ReactNode {
  const { path } = useMarket();
  const shown = new Set(
    rows
      .filter((row) => isStored(row) && matches(search, row.auction, row.bidder))
      .map(({ auction }) => auction),
  );
  const download = (id: string, label: string, ending: 'html' | 'csv'): ReactNode => (
    <DownloadButton
      label={label}
      size="xs"
      fileName={`award-${id}.${ending}`}
      read={() =>
        unwrap(
          client.GET(`/v1/markets/{market}/auctions/{id}/award.${ending}`, {
            params: { path: { ...path, id } },
            parseAs: 'blob',
          }),
        )
      }
    />
  );
  const cell = ({ id }: { id: string }): ReactNode => (
    <RowActions>
      {download(id, 'To print', 'html')}
      {download(id, 'CSV', 'csv')}
    </RowActions>
  );
  return (
    shown.size > 0 && (
      <Section
        title="Award documents"
        about="Each gives the rules, every quote with its score, and the reason for the award."
      >
        <Lots
          lots={sale.auctions.filter(({ id }) => shown.has(id))}
          more={[{ title: 'Award document', kind: 'actions', cell }]}
        />
      </Section>
    )
  );
}
