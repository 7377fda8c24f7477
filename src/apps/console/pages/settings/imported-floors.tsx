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
import { useHas, useMarket, useParty } from '../../shared/context.js';
import { capitalised, formatPrice, formatTime, spaced } from '../../shared/text.js';

const OF_MARKET = '/v1/markets/{market}/imported-floors';
const OF_PUBLISHER = '/v1/markets/{market}/publishers/{publisher}/imported-floors';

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

type Floors = Answer<typeof OF_MARKET>;

/** The floors of the whole market, or those of one publisher, which may change its own. */
export function ImportedFloors({ publisher = '' }: { publisher?: string }): ReactNode {
  const route = publisher ? OF_PUBLISHER : OF_MARKET;
  const params = { path: { ...useMarket().path, publisher } };
  const right = useParty() ? 'auction' : 'admin';
  const query = useQuery({
    queryKey: ['imported-floors', params],
    queryFn: () =>
      unwrap(client.GET(route, { params })).catch((error: unknown) => {
        if (codeOf(error) === 'not-found') return null;
        throw error;
      }),
  });
  const remove = (
    <Confirm
      label="Remove floors"
      question="Remove these floors?"
      right={right}
      colour="red"
      call={() => client.DELETE(route, { params })}
    >
      Ads may then sell for less.
    </Confirm>
  );
  return (
    <Section
      title="Imported floors"
      about={`By site, size, country and so on, for OpenRTB and Prebid. ${publisher ? 'Each is the least that the publisher earns.' : 'No model goes below them.'}`}
      actions={query.data && remove}
    >
      <Loaded query={query} height={24}>
        {(floors) => (floors ? <Rules floors={floors} /> : <Text size="sm">None has been imported.</Text>)}
      </Loaded>
      {useHas(right) && (
        <Upload
          label="Floors file"
          hint="A spreadsheet with a row for each rule and a column for its floor."
          columns={COLUMNS}
          action={query.data ? 'Replace the floors' : 'Use these floors'}
          store={({ query: options, request }) =>
            unwrap(client.PUT(route, { params: { ...params, query: options }, ...request }))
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
