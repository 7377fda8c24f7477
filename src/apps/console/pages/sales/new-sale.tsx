import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { unwrap } from '../../../client/index.js';
import { BackButton } from '../../parts/details.js';
import { DownloadButton } from '../../parts/download.js';
import { Form } from '../../parts/form.js';
import { Page, Section } from '../../parts/layout.js';
import { type Sending, Upload } from '../../parts/upload/upload.js';
import { useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { formatMarketTime, fromTimeField, marketTime, timeIn } from '../../shared/market-time.js';
import { nameProblem } from '../../shared/names.js';
import type { Sale } from '../../shared/sale-format.js';
import { counted } from '../../shared/text.js';
import { Lots } from './lots.js';
import { CloseField } from './running.js';
import { SALE_ROUTE } from './words.js';

/** The first step. It stores nothing, and hands its values to `Catalogue` in the address. */
export function NewSale({ taken, onClose }: { taken: string[]; onClose: () => void }): ReactNode {
  const { market, href } = useMarket();
  const [, navigate] = useLocation();
  const form = useForm({
    initial: { name: '', closesAt: '' },
    check: ({ name, closesAt }) => ({
      name: taken.includes(name.trim()) ? 'That name has been used.' : nameProblem(name),
      closesAt: marketTime(market, closesAt) <= timeIn(market) && 'That time has passed.',
    }),
    send: async ({ name, closesAt }) =>
      new URLSearchParams({ new: name.trim(), closesAt: fromTimeField(market, closesAt)! }),
    onDone: (plan) => navigate(href(`sales?${plan}`)),
  });
  return (
    <Form form={form} submit="Next: the catalogue" onCancel={onClose}>
      <TextInput
        label="Name"
        description="Such as may-2031. It goes before each lot’s number."
        required
        data-autofocus
        {...form.field('name')}
      />
      <CloseField {...form.field('closesAt')} />
    </Form>
  );
}

export function Catalogue({ name, closesAt }: { name: string; closesAt: string }): ReactNode {
  const { market, format, path, href } = useMarket();
  const { words, catalogueColumns, catalogueExample } = format.sale;
  const [, navigate] = useLocation();
  const send = ({ query, request }: Sending, dryRun: 'true' | 'false'): Promise<Sale> =>
    unwrap(
      client.PUT(`${SALE_ROUTE}/catalogue`, {
        params: { path: { ...path, sale: name }, query: { ...query, closesAt, dryRun } },
        ...request,
      }),
    );
  return (
    <Page
      title={`New ${words.sale}: ${name}`}
      about={`It is not open yet. It will close on ${formatMarketTime(market, closesAt)}.`}
      actions={<BackButton href={href('sales')} />}
    >
      <Section
        title="The catalogue"
        about={`A row for each lot, with its number. Bidders are not shown descriptions or estimates. Once the ${words.sale} is open, its lots and reserves cannot change.`}
        actions={
          <DownloadButton
            label="An example"
            size="xs"
            fileName="catalogue.csv"
            read={async () => new Blob([catalogueExample])}
          />
        }
      >
        <Upload
          label="Catalogue"
          columns={{ auction_id: 'Lot number', ...catalogueColumns }}
          check={(sending) => send(sending, 'true').then((sale) => ({ ...sale.reading!, sale }))}
          summary={({ sale }) => `${counted(sale.auctionCount, 'lot')} would open, as listed here.`}
          preview={({ sale }) => <Lots lots={sale.auctions} />}
          action={`Open the ${words.sale}`}
          store={(sending) => send(sending, 'false')}
          onStored={() => navigate(href(`sales?name=${name}`), { replace: true })}
        />
      </Section>
    </Page>
  );
}
