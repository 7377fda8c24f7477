import { ActionIcon, Alert, Anchor, Button, Menu, Text } from '@mantine/core';
import { ChevronDown, CircleAlert, CircleCheck, Info, Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type Answer, api, client, following } from '../../shared/api.js';
import { type MarketTools, useIsAdmin, useMarket } from '../../shared/context.js';
import { Confirm } from '../../parts/confirm.js';
import { isUnfinished, JobProgress } from '../../parts/job-progress.js';
import { Failure } from '../../parts/states.js';
import { counted, formatChange, sentence } from '../../shared/text.js';

type Refit = Answer<'/v1/markets/{market}/refits/{id}'>;
type Verdict = NonNullable<Refit['verdict']>;

export function useLatestRefit(): Refit | undefined {
  const { format, path } = useMarket();
  return api.useQuery(
    'get',
    '/v1/markets/{market}/refits',
    { params: { path } },
    {
      enabled: format.learning !== undefined,
      refetchInterval: ({ state }) => following(isUnfinished(state.data?.refits[0])),
    },
  ).data?.refits[0];
}

/** What a gain is counted over: a price by the thousand makes it a CPM. */
export function perAuction({ market }: MarketTools): string {
  // Learning sees bids and their qualities, and not the clicks.
  if (market.priceUnit === 'click') return 'per auction (taking quality as the click rate)';
  return market.priceUnit === 'thousand' ? 'per thousand auctions' : 'per auction';
}

export function changeOf({ candidateGain, incumbentGain }: Verdict): number | null {
  return incumbentGain === 0 ? null : (candidateGain - incumbentGain) / Math.abs(incumbentGain);
}

export function LearnButton({ refit }: { refit: Refit | undefined }): ReactNode {
  const { market, path } = useMarket();
  const start = api.useMutation('post', '/v1/markets/{market}/refits');
  const learners =
    api.useQuery('get', '/v1/markets/{market}/learners', { params: { path } }).data?.learners ?? [];
  const disabled = market.samples === 0 || isUnfinished(refit);
  const learn = (learner?: string): void => start.mutate({ params: { path }, body: { learner } });
  if (!useIsAdmin()) return null;
  return (
    <>
      <Button
        leftSection={<Sparkles size={16} />}
        disabled={disabled}
        loading={start.isPending}
        onClick={() => learn()}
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
            <Menu.Item key={learner.name} onClick={() => learn(learner.name)}>
              {learner.name} {learner.default && '(recommended)'}
              <Text size="xs" c="dimmed">
                {learner.description}
              </Text>
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      <Failure error={start.error} />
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

/** The progress of the latest refit, and then what came of it. */
export function RefitStatus({ refit }: { refit: Refit | undefined }): ReactNode {
  const tools = useMarket();
  if (!refit || isUnfinished(refit)) return <RefitProgress refit={refit} />;
  const { model, verdict, promoted, reason = '' } = refit;
  if (!verdict) {
    return (
      <Alert role="status" color="yellow" icon={<CircleAlert />} title="No model was learned">
        {sentence(reason)}
      </Alert>
    );
  }
  const isReplayed = tools.format.learning?.isReplayable;
  const outcome = promoted
    ? 'went into service'
    : verdict.passed
      ? 'passed its test, and was left for you to promote'
      : 'was not put in service';
  return (
    <Alert
      role="status"
      color={verdict.passed ? 'teal' : 'gray'}
      icon={verdict.passed ? <CircleCheck /> : <Info />}
      title={`Model ${model} ${outcome}`}
    >
      <Text size="sm">
        {isReplayed && evidence(verdict, tools)} {!(isReplayed && verdict.passed) && sentence(reason)}{' '}
        {isReplayed && (
          <Anchor component={Link} href={tools.href(`models?model=${model}`)} underline="always" inherit>
            Compare it on recent bids
          </Anchor>
        )}
      </Text>
    </Alert>
  );
}

function evidence(verdict: Verdict, tools: MarketTools): string {
  const { format, money } = tools;
  const { earned: verb, gainSign: sign } = format.words;
  const change = changeOf(verdict);
  return `On ${counted(verdict.heldOutAuctions, 'auction')} that it had not seen, at unchanged bids, it ${verb} ${money(sign * verdict.candidateGain)} ${perAuction(tools)}, against ${money(sign * verdict.incumbentGain)} for what was in service${change === null ? '' : ` (${formatChange(sign * change)})`}.`;
}
