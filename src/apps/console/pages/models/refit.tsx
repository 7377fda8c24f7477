import { ActionIcon, Alert, Anchor, Button, Menu, Text } from '@mantine/core';
import { ChevronDown, CircleCheck, Info, Sparkles } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { type Answer, api, client, following, queryClient } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import type { Market } from '../../shared/format.js';
import { Confirm } from '../../parts/confirm.js';
import { isUnfinished, JobProgress, NoResult, useJobStart } from '../../parts/job-progress.js';
import { Failure } from '../../parts/states.js';
import { whatIsInService } from './in-service.js';
import { evidence, isTriedLive, type Judged, wasReplayed } from './verdict.js';

type Refit = Answer<'/v1/markets/{market}/refits/{id}'>;

export function useLatestRefit(): Refit | undefined {
  const { format, path } = useMarket();
  const refit = api.useQuery(
    'get',
    '/v1/markets/{market}/refits',
    { params: { path } },
    {
      enabled: format.learning !== undefined,
      refetchInterval: ({ state }) => following(isUnfinished(state.data?.refits[0])),
    },
  ).data?.refits[0];
  const model = refit?.model;
  // A new model may have gone into service, which the rest of the page would otherwise learn seconds later.
  useEffect(() => {
    if (model === undefined) return;
    for (const route of ['/v1/markets/{market}', '/v1/markets/{market}/models'])
      void queryClient.invalidateQueries({ queryKey: ['get', route] });
  }, [model]);
  return refit;
}

export function useLearners(): Answer<'/v1/markets/{market}/learners'>['learners'] {
  const { path } = useMarket();
  return api.useQuery('get', '/v1/markets/{market}/learners', { params: { path } }).data?.learners ?? [];
}

export function LearnButton({ refit }: { refit: Refit | undefined }): ReactNode {
  const { market, path } = useMarket();
  const start = useJobStart('/v1/markets/{market}/refits', (learner: string | undefined) =>
    client.POST('/v1/markets/{market}/refits', { params: { path }, body: { learner } }),
  );
  const learners = useLearners();
  const disabled = market.samples === 0 || isUnfinished(refit);
  if (!useIsAdmin()) return null;
  return (
    <>
      <Button
        leftSection={<Sparkles size={16} />}
        disabled={disabled}
        loading={start.isPending}
        onClick={() => start.mutate(undefined)}
      >
        Learn a model
      </Button>
      <Menu position="bottom-end" width={340} shadow="md">
        <Menu.Target>
          <ActionIcon variant="default" size={36} disabled={disabled} aria-label="Learn by another method">
            <ChevronDown size={16} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown mah="70dvh" style={{ overflowY: 'auto' }}>
          {learners.map((learner) => (
            <Menu.Item key={learner.name} onClick={() => start.mutate(learner.name)}>
              {learner.title} {learner.default && '(recommended)'}
              <Text size="xs" c="dimmed">
                {learner.description}
              </Text>
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      <Failure error={start.error} isWrite />
    </>
  );
}

export function RefitProgress({ refit }: { refit: Refit | undefined }): ReactNode {
  const { path } = useMarket();
  if (!refit || !isUnfinished(refit)) return null;
  const params = { path: { ...path, id: refit.id } };
  return (
    <JobProgress title="Learning a model" job={refit}>
      <Confirm
        label="Stop"
        question="Stop learning?"
        call={() => client.DELETE('/v1/markets/{market}/refits/{id}', { params })}
      >
        Nothing changes for live auctions.
      </Confirm>
    </JobProgress>
  );
}

/** What is in service, with the progress of the latest refit or what came of it. */
export function RefitStatus({ refit }: { refit: Refit | undefined }): ReactNode {
  const tools = useMarket();
  if (!refit || isUnfinished(refit)) return <RefitProgress refit={refit} />;
  const { model, verdict, notes } = refit;
  if (!verdict) return <NoResult job={refit} failed="No model was learned" />;
  const isGood = verdict.passed && model === tools.market.activeModel;
  return (
    <Alert
      role="status"
      color={isGood ? 'teal' : 'gray'}
      icon={isGood ? <CircleCheck /> : <Info />}
      title={whatIsInService(tools.market)}
    >
      <Text size="sm">
        {standingOf({ ...refit, verdict }, tools.market)} {evidence({ verdict, notes }, tools)}{' '}
        {tools.format.learning?.isReplayable && wasReplayed({ verdict, notes }) && (
          <Anchor component={Link} href={tools.href(`models?model=${model}`)} underline="always" inherit>
            Compare it on recent bids
          </Anchor>
        )}
      </Text>
    </Alert>
  );
}

function standingOf(refit: Refit & Judged, { activeModel }: Market): string {
  const { model, verdict, promoted, reason = '' } = refit;
  const test = isTriedLive(refit)
    ? 'sets first-price floors'
    : verdict.passed
      ? 'passed its test'
      : 'did not pass its test';
  if (model === activeModel) return `It ${test}${promoted ? '' : ', and was promoted by hand'}.`;
  const newest = `The newest, Model ${model}, ${test}`;
  if (promoted || !verdict.passed) return `${newest}, and is not in service.`;
  return reason.includes('promote is manual')
    ? `${newest}, and is left for you to promote.`
    : `${newest}, but was not promoted: ${reason}.`;
}
