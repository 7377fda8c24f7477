import { Divider, SimpleGrid, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { LIMITS } from '../../../../core/base/limits.js';
import { unwrap } from '../../../client/index.js';
import { BidderField, useOwnBidder } from '../../parts/bidder-field.js';
import { Form } from '../../parts/form.js';
import { NumberField } from '../../parts/number-field.js';
import { PauseButton } from '../../parts/pause-button.js';
import { type FormState, useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { filledIn } from '../../shared/filled.js';
import type { Market } from '../../shared/format.js';
import { fromTimeField, toTimeField } from '../../shared/market-time.js';
import { idProblem, ONLY_NEW } from '../../shared/names.js';
import { AdFields, adValuesOf } from './ad-form.js';
import { type Campaign, LABELS } from './words.js';

const ROUTE = '/v1/markets/{market}/campaigns/{campaign}';

interface Terms extends Record<'dailyBudget' | 'budget' | 'targetReturn', number | null> {
  startsAt: string;
  endsAt: string;
}

function termsOf(market: Market, campaign: Partial<Campaign>): Terms {
  const { dailyBudget = null, budget = null, targetReturn = null, startsAt, endsAt } = campaign;
  return {
    dailyBudget,
    budget,
    targetReturn,
    startsAt: toTimeField(market, startsAt),
    endsAt: toTimeField(market, endsAt),
  };
}

/** A time that was not touched is left out. */
function withTimes<Values extends Partial<Terms>>(market: Market, values: Values): object {
  const timeOf = (text?: string): unknown => (text === undefined ? text : fromTimeField(market, text));
  return { ...values, startsAt: timeOf(values.startsAt), endsAt: timeOf(values.endsAt) };
}

function problemsOf({ startsAt, endsAt }: Terms): Record<string, string | false> {
  return { endsAt: endsAt !== '' && endsAt <= startsAt && 'Must be after the start.' };
}

function TermFields({ at }: Pick<FormState<Terms>, 'at'>): ReactNode {
  const { market, price } = useMarket();
  const budget = { unit: 'money', placeholder: 'No limit', max: LIMITS.amountMax } as const;
  const time = { type: 'datetime-local', description: `Optional. In ${market.timeZone} time.` };
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NumberField label={LABELS.dailyBudget} {...budget} {...at<number>('dailyBudget')} />
        <NumberField label={LABELS.budget} {...budget} {...at<number>('budget')} />
        <TextInput label={LABELS.startsAt} {...time} {...at<string>('startsAt')} />
        <TextInput label={LABELS.endsAt} {...time} {...at<string>('endsAt')} />
      </SimpleGrid>
      <NumberField
        label={LABELS.targetReturn}
        description={`With 4, bids aim at ${price(4)} of sales for each ${price(1)} spent.`}
        placeholder="None"
        suffix="times"
        above={0}
        max={LIMITS.targetReturnMax}
        {...at<number>('targetReturn')}
      />
    </>
  );
}

export function NewCampaign({ onClose }: { onClose: () => void }): ReactNode {
  const { market, path, href } = useMarket();
  const [, navigate] = useLocation();
  const form = useForm({
    initial: { name: '', bidder: useOwnBidder(), ...termsOf(market, {}), ads: [adValuesOf()] },
    check: (values) => ({ name: idProblem(values.name), ...problemsOf(values) }),
    confirm: ({ dailyBudget, budget }) =>
      (dailyBudget ?? budget) === null && {
        question: 'Run it without a budget?',
        consequence: 'It will be charged for all that it wins, however much that is.',
        label: 'Create without a budget',
      },
    send({ name, bidder, ads: [ad], ...terms }) {
      const body = {
        ...withTimes(market, terms),
        bidder: bidder.trim(),
        ads: [{ ...ad, item: ad.item.trim() }],
      };
      const params = { path: { ...path, campaign: name.trim() } };
      return unwrap(client.PUT(ROUTE, { params, headers: ONLY_NEW, body: filledIn<Campaign>(body) }));
    },
    onDone: ({ name }) => navigate(href(`campaigns?${new URLSearchParams({ name })}`)),
    fieldOf: { 'there is already': 'name', 'the name': 'name', 'the campaign': 'name' },
  });
  return (
    <Form form={form} submit="Create campaign" failed="Nothing was created" onCancel={onClose}>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput label="Name" required data-autofocus {...form.field('name')} />
        <BidderField label={LABELS.bidder} {...form.field('bidder')} />
      </SimpleGrid>
      <TermFields at={form.at} />
      <Divider label="Its first ad. You can add more once it is created." labelPosition="left" />
      <AdFields at={(name) => form.at('ads', 0, name)} needsPrice={form.values.targetReturn === null} isNew />
    </Form>
  );
}

export function EditCampaign({ campaign, onClose }: { campaign: Campaign; onClose: () => void }): ReactNode {
  const { market, path, price } = useMarket();
  const params = { path: { ...path, campaign: campaign.name } };
  const unpriced = campaign.ads.find((ad) => ad.price === undefined);
  const form = useForm({
    initial: termsOf(market, campaign),
    reread: async () => termsOf(market, await unwrap(client.GET(ROUTE, { params }))),
    check: (values) => ({
      ...problemsOf(values),
      targetReturn:
        values.targetReturn === null &&
        unpriced &&
        `It is needed while the ad for ${unpriced.item} has no bid.`,
    }),
    confirm: (_, { budget }) =>
      typeof budget === 'number' &&
      budget <= Number(campaign.spent) && {
        question: 'Stop this campaign?',
        consequence: `It has already spent ${price(campaign.spent)}, so a total budget of ${price(budget)} stops it.`,
        label: 'Save and stop it',
      },
    send: (_, edits) => unwrap(client.PATCH(ROUTE, { params, body: withTimes(market, edits) })),
    onDone: onClose,
  });
  return (
    <Form form={form} submit="Save changes" failed="Nothing was saved" onCancel={onClose}>
      <TermFields at={form.at} />
    </Form>
  );
}

export function PauseCampaign({ name, paused }: Pick<Campaign, 'name' | 'paused'>): ReactNode {
  const params = { path: { ...useMarket().path, campaign: name } };
  return (
    <PauseButton
      paused={paused}
      set={(wanted) => client.PATCH(ROUTE, { params, body: { paused: wanted } })}
    />
  );
}
