import { SimpleGrid, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { LIMITS } from '../../../../core/base/limits.js';
import { unwrap } from '../../../client/index.js';
import { Form } from '../../parts/form.js';
import { NamesField } from '../../parts/names-field.js';
import { NumberField } from '../../parts/number-field.js';
import { type FieldProps, useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { ONLY_NEW } from '../../shared/names.js';
import type { Ad, Campaign } from './words.js';

type AdValues = Required<Omit<Ad, 'price'>> & { price: number | null };

export function adValuesOf(ad?: Ad): AdValues {
  return { item: '', price: null, keywords: [], categories: [], ...ad };
}

interface AdFieldsProps {
  at: <Name extends keyof AdValues>(name: Name) => FieldProps<AdValues[Name]>;
  needsPrice: boolean;
  isNew: boolean;
}

export function AdFields({ at, needsPrice, isNew }: AdFieldsProps): ReactNode {
  const { perUnit } = useMarket();
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      <TextInput label="Item" description="Its id in the shop." required readOnly={!isNew} {...at('item')} />
      <NumberField
        label={perUnit('Highest bid')}
        description={needsPrice ? 'It never pays more.' : 'If empty, the target return decides.'}
        unit="money"
        max={LIMITS.amountMax}
        required={needsPrice}
        {...at('price')}
      />
      <NamesField label="Keywords" description="It also bids on searches for these." {...at('keywords')} />
      <NamesField label="Categories" description="And on the pages of these." {...at('categories')} />
    </SimpleGrid>
  );
}

interface AdFormProps {
  campaign: Campaign;
  /** Absent for a new one. */
  ad?: Ad;
  onClose: () => void;
}

export function AdForm({ campaign, ad, onClose }: AdFormProps): ReactNode {
  const params = { path: { ...useMarket().path, campaign: campaign.name } };
  const form = useForm({
    initial: adValuesOf(ad),
    async reread() {
      const { ads } = await unwrap(client.GET('/v1/markets/{market}/campaigns/{campaign}', { params }));
      return adValuesOf(ads.find(({ item }) => item === ad?.item));
    },
    send: ({ item }, edits) =>
      unwrap(
        client.PATCH('/v1/markets/{market}/campaigns/{campaign}/ads', {
          params,
          headers: ad ? {} : ONLY_NEW,
          body: { ...edits, item: ad?.item ?? item.trim() },
        }),
      ),
    onDone: onClose,
    fieldOf: { 'there is already': 'item' },
  });
  return (
    <Form
      form={form}
      submit={ad ? 'Save changes' : 'Add the ad'}
      failed="Nothing was saved"
      onCancel={onClose}
    >
      <AdFields at={form.field} needsPrice={campaign.targetReturn === undefined} isNew={!ad} />
    </Form>
  );
}
