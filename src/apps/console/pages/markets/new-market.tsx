import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { unwrap } from '../../../client/index.js';
import { FORMATS } from '../../formats/registry.js';
import { Form } from '../../parts/form.js';
import { checkDraft, type Draft, draftOf, SettingFields, settingsOf } from '../../parts/setting.js';
import { useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import type { Field } from '../../shared/fields.js';
import type { FormatName } from '../../shared/format.js';
import { ALL_FIELDS, CURRENCY, FORMAT, TIME_ZONE } from '../settings/fields.js';

function fieldsOf(draft: Draft): Field[] {
  const { about, fields } = FORMATS[draft.format as FormatName];
  return [CURRENCY, TIME_ZONE, { ...FORMAT, description: about }, ...fields];
}

export function NewMarket(): ReactNode {
  const [, navigate] = useLocation();
  const form = useForm({
    initial: { ...draftOf(ALL_FIELDS, {}), name: '' } as Draft,
    check: (draft) => ({
      ...checkDraft(fieldsOf(draft), draft),
      // A browser would take these for steps in the address.
      name: /^\s*\.+\s*$/.test(draft.name as string) && 'Must start with a letter or digit.',
    }),
    send: (draft) =>
      unwrap(
        client.PUT('/v1/markets/{market}', {
          params: { path: { market: (draft.name as string).trim().replace(/\s+/g, '-') } },
          headers: { 'if-none-match': '*' },
          body: settingsOf(fieldsOf(draft), draft),
        }),
      ),
    onDone: ({ name, format }) =>
      navigate(`/markets/${name}/${FORMATS[format!].learning ? 'data' : 'overview'}`),
    fieldOf: { "the market's name": 'name', 'there is already a market': 'name' },
  });
  return (
    <Form form={form} submit="Create market" failed="No market was created">
      <TextInput
        label="Name"
        placeholder="homepage-banner"
        required
        data-autofocus
        {...form.at<string>('name')}
      />
      <SettingFields fields={fieldsOf(form.values)} form={form} />
    </Form>
  );
}
