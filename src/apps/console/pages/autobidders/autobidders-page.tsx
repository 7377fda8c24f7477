import { Button, Card, Progress } from '@mantine/core';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { LIMITS } from '../../../../core/base/limits.js';
import { type Column, DataTable } from '../../parts/data-table.js';
import { NameLink } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Page } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { useAddress } from '../../shared/address.js';
import { api, LIVE } from '../../shared/api.js';
import { useIsAdmin } from '../../shared/context.js';
import { formatNumber } from '../../shared/text.js';
import { NewAutobidder } from './autobidder-form.js';
import { OneAutobidder } from './one-autobidder.js';
import { type Autobidder, moneyOf, paceOf, roundsOf } from './words.js';

const COLUMNS: Column<Autobidder>[] = [
  { title: 'Name', cell: ({ name }) => <NameLink name={name} href={`/autobidders?name=${name}`} /> },
  {
    title: 'Budget used',
    cell: ({ budget, spent }) =>
      budget === undefined ? (
        'No limit'
      ) : (
        <Progress aria-label="Budget used" value={budget ? (100 * spent) / budget : 100} miw={120} />
      ),
  },
  { title: 'Spent', kind: 'figure', cell: (row) => moneyOf(row, row.spent) },
  { title: 'Held', kind: 'figure', cell: (row) => moneyOf(row, row.held) },
  { title: 'Budget', kind: 'figure', cell: (row) => moneyOf(row, row.budget) },
  { title: 'Of an even pace', kind: 'figure', cell: paceOf },
  { title: 'Rounds', kind: 'figure', cell: roundsOf },
  { title: 'Units won', kind: 'figure', cell: ({ unitsWon }) => formatNumber(unitsWon) },
];

export function AutobiddersPage(): ReactNode {
  const [{ name, after }] = useAddress();
  return name ? <OneAutobidder key={name} name={name} /> : <AllAutobidders after={after} />;
}

function AllAutobidders({ after }: { after?: string }): ReactNode {
  const query = api.useQuery('get', '/v1/autobidders', { params: { query: { after } } }, LIVE);
  const last = query.data?.autobidders.at(LIMITS.listLengthMax - 1);
  const actions = (
    <>
      {last && (
        <Button component={Link} href={`/autobidders?after=${last.name}`} variant="default">
          Those after {last.name}
        </Button>
      )}
      {useIsAdmin() && (
        <FormButton label="New autobidder" leftSection={<Plus size={16} />}>
          {(close) => <NewAutobidder onClose={close} />}
        </FormButton>
      )}
    </>
  );
  return (
    <Page
      title="Autobidders"
      about="Each bids for one buyer, and spreads its budget over the rounds."
      actions={actions}
    >
      <Card>
        <Loaded query={query}>
          {({ autobidders }) =>
            autobidders.length === 0 ? (
              <Empty title="No autobidders">
                An autobidder learns what to bid in auctions of many units that come again and again.
              </Empty>
            ) : (
              <DataTable label="Autobidders" rows={autobidders} columns={COLUMNS} />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
