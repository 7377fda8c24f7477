import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { Confirm } from '../../parts/confirm.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import { Upload } from '../../parts/upload/upload.js';
import { type Answer, client, codeOf } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { capitalised, formatPrice, formatTime, spaced } from '../../shared/text.js';

const ROUTE = '/v1/markets/{market}/imported-floors';

const COLUMNS: Record<string, string> = {
  floor: 'Floor',
  currency: 'Currency',
  domain: 'Site',
  siteDomain: "Site's domain",
  pubDomain: "Publisher's domain",
  bundle: 'App',
  channel: 'Channel',
  adUnitCode: 'Ad unit',
  gptSlot: 'Ad slot',
  mediaType: 'Media type',
  size: 'Size',
  country: 'Country',
  deviceType: 'Device',
};

type Floors = Answer<typeof ROUTE>;

export function ImportedFloors(): ReactNode {
  const params = { path: useMarket().path };
  const query = useQuery({
    queryKey: ['imported-floors', params],
    queryFn: () =>
      unwrap(client.GET(ROUTE, { params })).catch((error: unknown) => {
        if (codeOf(error) === 'not-found') return null;
        throw error;
      }),
  });
  const remove = (
    <Confirm
      label="Remove floors"
      question="Remove your own floors?"
      colour="red"
      call={() => client.DELETE(ROUTE, { params })}
    >
      Ads may then sell for as little as the market’s floor.
    </Confirm>
  );
  return (
    <Section
      title="Your own floors"
      about="By site, size, country and so on, for OpenRTB and Prebid. No model goes below them."
      actions={query.data && remove}
    >
      <Loaded query={query} height={24}>
        {(floors) => (floors ? <Rules floors={floors} /> : <Text size="sm">None has been imported.</Text>)}
      </Loaded>
      {useIsAdmin() && (
        <Upload
          label="Floors file"
          hint="A spreadsheet with a row for each rule and a column for its floor."
          columns={COLUMNS}
          action={query.data ? 'Replace the floors' : 'Use these floors'}
          store={({ query: options, request }) =>
            unwrap(client.PUT(ROUTE, { params: { ...params, query: options }, ...request }))
          }
        />
      )}
    </Section>
  );
}

function Rules({ floors: { modelGroups, importedAt, notes } }: { floors: Floors }): ReactNode {
  return (
    <>
      <Text size="sm">{[`Imported on ${formatTime(importedAt)}.`, ...notes].join(' ')}</Text>
      {modelGroups.map(({ schema: { fields, delimiter }, values, currency }, group) => (
        <DataTable
          key={group}
          label="Floor rules"
          pageSize={8}
          rows={Object.entries(values as Record<string, number>)}
          columns={[
            ...fields.map((name, at) => ({
              title: COLUMNS[name] ?? capitalised(spaced(name)),
              cell: ([rule]: [string, number]) => rule.split(delimiter)[at].replace(/^\*$/, 'Any'),
            })),
            { title: 'Floor', kind: 'figure', cell: ([, floor]) => formatPrice(floor, currency) },
          ]}
        />
      ))}
    </>
  );
}
