import { type ReactNode, useRef } from 'react';
import { unwrap } from '../../../client/index.js';
import { FORMATS } from '../../formats/registry.js';
import { Form } from '../../parts/form.js';
import { Section } from '../../parts/layout.js';
import {
  checkDraft,
  type Draft,
  draftOf,
  SettingFields,
  settingInWords,
  settingsOf,
} from '../../parts/setting.js';
import { type Question, useForm } from '../../parts/use-form.js';
import { api, client, queryClient } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import type { ConsoleFormat, FormatName, Market } from '../../shared/format.js';
import { counted } from '../../shared/text.js';
import { ALL_FIELDS, fieldsOf, groupsOf } from './fields.js';

const formatOf = (draft: Draft): ConsoleFormat => FORMATS[draft.format as FormatName];

function questionOnRetention({ retentionDays = Infinity }: Market, days: unknown): Question | undefined {
  if (typeof days !== 'number' || days >= retentionDays) return undefined;
  return {
    question: `Delete auctions older than ${counted(days, 'day')}?`,
    consequence:
      'They will be deleted for good, and can then no longer be looked up, refunded or learned from. Their charges are kept.',
    label: 'Save and delete',
  };
}

export function SettingsForm(): ReactNode {
  const { market, path } = useMarket();
  const params = { path };
  const { queryKey } = api.queryOptions('get', '/v1/markets/{market}', { params });
  const show = async (settings: Market): Promise<void> => {
    // An answer that is on its way may be older.
    await queryClient.cancelQueries({ queryKey });
    queryClient.setQueryData(queryKey, settings);
  };
  const version = useRef<string>(null);
  const form = useForm({
    initial: draftOf(ALL_FIELDS, market),
    async reread() {
      const call = client.GET('/v1/markets/{market}', { params });
      const stored = await unwrap(call);
      version.current = (await call).response.headers.get('etag');
      await show(stored);
      return draftOf(ALL_FIELDS, stored);
    },
    describe(name, draft) {
      const field = ALL_FIELDS.find((each) => each.name === name)!;
      return settingInWords(field, settingsOf([field], draft)[field.name], market.currency!);
    },
    check: (draft) => checkDraft(fieldsOf(formatOf(draft)), draft),
    confirm: (_, edits) => questionOnRetention(market, edits.retentionDays),
    // Only what was edited is sent, so that nobody else's change is undone.
    send: (draft, edits) =>
      unwrap(
        client.PATCH('/v1/markets/{market}', {
          params,
          // A proxy that compresses answers marks their tags as weak.
          headers: { 'if-match': version.current?.replace(/^W\//, '') },
          body: settingsOf(fieldsOf(formatOf(draft)), edits),
        }),
      ),
    onDone: show,
  });
  return (
    <Form
      form={form}
      submit="Save changes"
      failed="Nothing was saved"
      done="Saved. The next auction uses them."
      readOnly={!useIsAdmin()}
      sticky
    >
      {groupsOf(formatOf(form.values)).map(({ fields, ...heading }) => (
        <Section key={heading.title} {...heading}>
          <SettingFields fields={fields} form={form} />
        </Section>
      ))}
    </Form>
  );
}
