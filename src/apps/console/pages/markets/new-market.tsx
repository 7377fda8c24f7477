import { Button, NativeSelect, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { api } from '../../shared/api.js';
import { DEFAULT_FORMAT, FORMATS, isFormatName } from '../../formats/registry.js';
import { Failure } from '../../parts/states.js';
import { type Draft, Setting } from '../../parts/setting.js';

const CURRENCY_NAMES = new Intl.DisplayNames('en', { type: 'currency' });
const CURRENCIES = Intl.supportedValuesOf('currency').map((value) => ({
  value,
  label: `${value}, ${CURRENCY_NAMES.of(value)}`,
}));

export function NewMarket(): ReactNode {
  const [, navigate] = useLocation();
  const [typedName, setName] = useInputState('');
  const [currency, setCurrency] = useInputState('USD');
  const [format, setFormat] = useState(DEFAULT_FORMAT);
  const [draft, setDraft] = useState<Draft>({});
  const name = typedName.trim().replace(/\s+/g, '-');
  const create = api.useMutation('put', '/v1/markets/{market}', {
    onSuccess: () => navigate(`/markets/${name}/${FORMATS[format].learning ? 'data' : 'overview'}`),
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate({
          params: { path: { market: name } },
          headers: { 'if-none-match': '*' },
          body: { ...draft, format, currency },
        });
      }}
    >
      <Stack>
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <TextInput
            label="Name"
            placeholder="homepage-banner"
            required
            data-autofocus
            value={typedName}
            onChange={setName}
          />
          <NativeSelect label="Currency" data={CURRENCIES} value={currency} onChange={setCurrency} />
        </SimpleGrid>
        <NativeSelect
          label="Kind of auction"
          description={FORMATS[format].about}
          inputWrapperOrder={['label', 'input', 'description']}
          data={Object.entries(FORMATS).map(([value, { label }]) => ({ value, label }))}
          value={format}
          onChange={(event) => {
            if (isFormatName(event.target.value)) setFormat(event.target.value);
            setDraft({});
          }}
        />
        {FORMATS[format].fields.map((field) => (
          <Setting
            key={format + field.name}
            field={field}
            settings={draft}
            onChange={(value) => setDraft({ ...draft, [field.name]: value })}
          />
        ))}
        <Failure error={create.error} />
        <Button type="submit" loading={create.isPending}>
          Create market
        </Button>
      </Stack>
    </form>
  );
}
