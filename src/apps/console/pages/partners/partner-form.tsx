import { Checkbox, MultiSelect, SimpleGrid, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { LIMITS } from '../../../../core/base/limits.js';
import { unwrap } from '../../../client/index.js';
import { Form } from '../../parts/form.js';
import { NamesField } from '../../parts/names-field.js';
import { NumberField } from '../../parts/number-field.js';
import { PauseButton } from '../../parts/pause-button.js';
import { type Question, useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { nameProblem, ONLY_NEW } from '../../shared/names.js';
import {
  type HeaderEdits,
  HeaderFields,
  headerPatchOf,
  headerProblems,
  NO_HEADER_EDITS,
} from './header-fields.js';
import { LABELS, type Partner, PARTNER_ROUTE } from './words.js';

type Settings = Pick<Partner, keyof typeof LABELS>;
type Values = Settings & HeaderEdits & { name: string; keepsPassword: boolean };

const DEFAULTS: Settings = {
  url: '',
  requestsPerSecond: null,
  timeoutMs: null,
  countries: [],
  mediaTypes: [],
  seats: [],
  vendorId: null,
  noticeOrigins: [],
  gzip: false,
};

function valuesOf(partner: Partner | undefined): Values {
  const {
    name = '',
    credentials,
    headers: _,
    health: __,
    paused: ___,
    ...settings
  }: Partial<Partner> = partner ?? {};
  return { ...DEFAULTS, ...settings, ...NO_HEADER_EDITS, name, keepsPassword: credentials !== undefined };
}

function bodyOf(
  values: Values,
  edits: Partial<Values>,
  partner: Partner | undefined,
): Partial<Settings> & { headers: Record<string, string | null> } {
  const { name: _, storedHeaders: __, newHeaders: ___, keepsPassword, ...settings } = edits;
  // The address is shown without its user and password, so a new one has to ask for them.
  const isPasswordAtStake = keepsPassword !== undefined || settings.url !== undefined;
  return {
    ...settings,
    url: settings.url?.trim(),
    headers: headerPatchOf(values),
    ...(isPasswordAtStake && { credentials: (values.keepsPassword && partner?.credentials) || null }),
  };
}

function hostOf(url: string): string | undefined {
  return /^https?:\/\//i.test(url.trim()) ? URL.parse(url)?.host : undefined;
}

function questionOf(values: Values, { url, headers }: Partner): Question | false {
  const keepsSecrets =
    values.keepsPassword ||
    values.url.includes('***') ||
    Object.keys(headers).some((name) => !(name in headerPatchOf(values)));
  return (
    keepsSecrets &&
    hostOf(values.url) !== hostOf(url) && {
      question: 'Send its secrets to another host?',
      consequence: `The secrets that were stored for ${hostOf(url)} will be sent to ${hostOf(values.url)}.`,
      label: 'Save the new address',
    }
  );
}

/** Without a partner, it adds one. */
export function PartnerForm({ partner, onClose }: { partner?: Partner; onClose: () => void }): ReactNode {
  const { path } = useMarket();
  const paramsFor = (name: string): { path: typeof path & { bidder: string } } => ({
    path: { ...path, bidder: name.trim() },
  });
  const stored = Object.keys(partner?.headers ?? {});
  const form = useForm({
    initial: valuesOf(partner),
    reread:
      partner &&
      (async () => valuesOf(await unwrap(client.GET(PARTNER_ROUTE, { params: paramsFor(partner.name) })))),
    check: (values) => ({
      name: nameProblem(values.name),
      url: !hostOf(values.url) && 'Type the whole address, such as https://bids.example.com/openrtb.',
      ...headerProblems(values, stored),
    }),
    confirm: (values) => partner && questionOf(values, partner),
    send(values, edits) {
      const [params, body] = [paramsFor(values.name), bodyOf(values, edits, partner)];
      return unwrap(
        partner
          ? client.PATCH(PARTNER_ROUTE, { params, body })
          : client.PUT(PARTNER_ROUTE, { params, headers: ONLY_NEW, body: { ...body, url: body.url! } }),
      );
    },
    onDone: onClose,
    fieldOf: { 'there is already': 'name', 'each of noticeOrigins': 'noticeOrigins', 'a value in': 'url' },
  });
  const hasHiddenParts = partner?.url.includes('***');
  return (
    <Form
      form={form}
      submit={partner ? 'Save changes' : 'Add partner'}
      failed="Nothing was saved"
      onCancel={onClose}
    >
      {!partner && <TextInput label="Name" required data-autofocus {...form.field('name')} />}
      <TextInput
        label={LABELS.url}
        description={hasHiddenParts && 'Each *** stands for a secret part. Leave it there to keep that part.'}
        placeholder="https://bids.example.com/openrtb"
        required
        {...form.field('url')}
      />
      {partner?.credentials && (
        <Checkbox label="Keep the stored user and password" {...form.toggle('keepsPassword')} />
      )}
      <HeaderFields at={form.at} stored={stored} />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NumberField
          label={LABELS.requestsPerSecond}
          unit="whole"
          min={1}
          max={LIMITS.bidderRequestsPerSecondMax}
          placeholder="No limit"
          {...form.field('requestsPerSecond')}
        />
        <NumberField
          label={LABELS.timeoutMs}
          unit="whole"
          suffix="ms"
          min={1}
          max={LIMITS.tmaxMsMax}
          placeholder="As long as the request allows"
          {...form.field('timeoutMs')}
        />
        <NamesField
          label={LABELS.countries}
          description="Codes such as US. Empty for all."
          {...form.field('countries')}
        />
        <MultiSelect
          label={LABELS.mediaTypes}
          description="Empty for all."
          data={['banner', 'video', 'audio', 'native']}
          {...form.field('mediaTypes')}
        />
        <NamesField
          label={LABELS.seats}
          description="Empty if it bids only for itself."
          {...form.field('seats')}
        />
        <NumberField
          label={LABELS.vendorId}
          description="For checking European users’ consent."
          unit="whole"
          min={1}
          {...form.field('vendorId')}
        />
      </SimpleGrid>
      <NamesField
        label={LABELS.noticeOrigins}
        description="If its win and billing notices go elsewhere, such as https://notices.example.com."
        {...form.field('noticeOrigins')}
      />
      <Checkbox label={LABELS.gzip} {...form.toggle('gzip')} />
    </Form>
  );
}

export function PausePartner({ name, paused }: Pick<Partner, 'name' | 'paused'>): ReactNode {
  const params = { path: { ...useMarket().path, bidder: name } };
  return (
    <PauseButton
      paused={paused}
      set={(wanted) => client.PATCH(PARTNER_ROUTE, { params, body: { paused: wanted } })}
    />
  );
}
