import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Confirm } from '../../parts/confirm.js';
import { DataTable } from '../../parts/data-table.js';
import { Note, RowActions } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Section } from '../../parts/layout.js';
import { useSearchBox } from '../../parts/search.js';
import { Empty } from '../../parts/states.js';
import { type Answer, client } from '../../shared/api.js';
import { useHas, useMarket } from '../../shared/context.js';
import { matches } from '../../shared/names.js';
import { formatNumber, formatReturn, NOTHING } from '../../shared/text.js';
import { AdForm } from './ad-form.js';
import { type Ad, billedWinsOf, type Campaign } from './words.js';

type Items = Answer<'/v1/markets/{market}/campaigns/{campaign}/report'>['items'];

const termsOf = ({ keywords = [], categories = [] }: Ad): string => [...keywords, ...categories].join(', ');

export function Ads({ campaign, items }: { campaign: Campaign; items: Items | undefined }): ReactNode {
  const { market, money, price, perUnit } = useMarket();
  const mayChange = useHas('bid');
  const [search, searchBox] = useSearchBox('Find an ad');
  const ads = campaign.ads.filter((ad) => matches(search, ad.item, termsOf(ad)));
  const byItem = new Map(items?.map((figures) => [figures.item, figures]));
  const figure = (
    { item }: Ad,
    name: 'billedWins' | 'spent' | 'sales',
    text: (value: number) => string,
  ): string => (items ? text(Number(byItem.get(item)?.[name] ?? 0)) : NOTHING);
  const add = mayChange && (
    <FormButton label="Add an ad" variant="default" leftSection={<Plus size={16} />}>
      {(close) => <AdForm campaign={campaign} onClose={close} />}
    </FormButton>
  );
  return (
    <Section
      title="Ads"
      actions={
        <>
          {searchBox}
          {add}
        </>
      }
    >
      {ads.length === 0 ? (
        <Empty title={search ? 'No ad matches' : 'It has no ads'} />
      ) : (
        <DataTable
          label="Ads"
          rows={ads}
          keyOf={({ item }) => item}
          columns={[
            {
              title: 'Item',
              kind: 'prose',
              cell: (ad) => (
                <>
                  {ad.item}
                  <Note>{termsOf(ad)}</Note>
                </>
              ),
            },
            {
              title: perUnit('Highest bid'),
              kind: 'figure',
              cell: (ad) => (ad.price === undefined ? 'By its return' : price(ad.price)),
            },
            {
              title: billedWinsOf(market),
              kind: 'figure',
              cell: (ad) => figure(ad, 'billedWins', formatNumber),
            },
            { title: 'Spend', kind: 'figure', cell: (ad) => figure(ad, 'spent', money) },
            { title: 'Sales', kind: 'figure', cell: (ad) => figure(ad, 'sales', money) },
            {
              title: 'Return',
              kind: 'figure',
              cell: ({ item }) => formatReturn(byItem.get(item)?.returnOnSpend),
            },
            mayChange && {
              title: 'Actions',
              kind: 'actions',
              cell: (ad) => <AdActions campaign={campaign} ad={ad} />,
            },
          ]}
        />
      )}
    </Section>
  );
}

function AdActions({ campaign, ad }: { campaign: Campaign; ad: Ad }): ReactNode {
  const params = { path: { ...useMarket().path, campaign: campaign.name }, query: { item: ad.item } };
  return (
    <RowActions>
      <FormButton label="Edit" title={`The ad for ${ad.item}`} variant="default" size="xs">
        {(close) => <AdForm campaign={campaign} ad={ad} onClose={close} />}
      </FormButton>
      <Confirm
        label="Remove"
        question={`Remove the ad for ${ad.item}?`}
        colour="red"
        right="bid"
        call={() => client.DELETE('/v1/markets/{market}/campaigns/{campaign}/ads', { params })}
      >
        It makes no more bids. What it has spent stays in the reports.
      </Confirm>
    </RowActions>
  );
}
