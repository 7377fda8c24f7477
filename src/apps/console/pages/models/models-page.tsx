import { Badge, Button, Card, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type Answer, api, client, LIVE } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { Confirm } from '../../parts/confirm.js';
import { DataTable } from '../../parts/data-table.js';
import { Page, Section } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { capitalised, formatChange, formatNumber, formatTime, modelName } from '../../shared/text.js';
import { Comparison } from './comparison.js';
import { roleOf } from './in-service.js';
import { MoreData } from './more-data.js';
import { LearnButton, RefitStatus, useLatestRefit, useLearners } from './refit.js';
import { changeOf, isTriedLive, plainReason } from './verdict.js';

type Model = Answer<'/v1/markets/{market}/models'>['models'][number];

const STAYS_MANUAL =
  'New models will then wait for a person, so that none undoes this. Settings can turn that back.';

export function ModelsPage(): ReactNode {
  const { format, path, href } = useMarket();
  const refit = useLatestRefit();
  const isReplayable = format.learning?.isReplayable;
  const query = api.useQuery('get', '/v1/markets/{market}/models', { params: { path } }, LIVE);
  return (
    <Page
      title="Models"
      about="A model learns prices from past bids. To be promoted, it must win on auctions that it has not seen."
      actions={<LearnButton refit={refit} />}
    >
      <RefitStatus refit={refit} />
      <Loaded query={query} height={420}>
        {({ models }) =>
          models.length === 0 ? (
            <Card>
              <Empty
                title="No models yet"
                action={
                  <Button component={Link} href={href('data')} variant="default">
                    Add a bid log
                  </Button>
                }
              >
                A model is learned from live auctions, or sooner from a log of past bids.
              </Empty>
            </Card>
          ) : (
            <>
              {isReplayable ? (
                <Comparison versions={models.map(({ version }) => version)} />
              ) : (
                <Text size="sm" c="dimmed">
                  Bidders at first price change their bids when the floor changes, so old bids cannot show
                  what a model would earn. Its test, and the figures on the overview, come from live
                  experiments.
                </Text>
              )}
              <Versions models={models} />
              {isReplayable && <MoreData />}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function TestResult({ model: { verdict, notes } }: { model: Model }): ReactNode {
  if (!verdict) return null;
  return (
    <Badge color={verdict.passed ? 'indigo' : 'gray'} title={plainReason(verdict.reason)}>
      {isTriedLive({ notes }) ? 'Live trials' : verdict.passed ? 'Passed' : 'Not passed'}
    </Badge>
  );
}

function Activate({ model: { version, verdict } }: { model: Model }): ReactNode {
  const { market, path } = useMarket();
  const active = market.activeModel ?? 0;
  const label = version > active ? 'Promote' : 'Roll back';
  return (
    <Confirm
      label={label}
      question={`Put model ${version} in service?`}
      call={() =>
        client.POST('/v1/markets/{market}/models/{version}/activate', {
          params: { path: { ...path, version } },
        })
      }
    >
      {market.shadow
        ? 'It will run in shadow, and set no price until Settings turns that off.'
        : 'It will price live auctions within seconds.'}{' '}
      {verdict?.passed === false && 'It did not pass its test. '}
      {version < active && STAYS_MANUAL}
    </Confirm>
  );
}

function Versions({ models }: { models: Model[] }): ReactNode {
  const { market, format, path } = useMarket();
  const titles = new Map(useLearners().map(({ name, title }) => [name, title]));
  const isActive = ({ version }: Model): boolean => version === market.activeModel;
  const stop = market.activeModel !== null && (
    <Confirm
      label="Run without a model"
      question="Run without a model?"
      colour="red"
      call={() => client.DELETE('/v1/markets/{market}/active-model', { params: { path } })}
    >
      Auctions will use only your own settings. {STAYS_MANUAL}
    </Confirm>
  );
  return (
    <Section
      title="Versions"
      about="A test is against what was in service when the model was learned. It cannot show how bidders will react."
      actions={stop}
    >
      <DataTable
        label="Versions"
        pageSize={10}
        rows={models}
        keyOf={({ version }) => version}
        columns={[
          {
            title: 'Model',
            cell: (model) => (
              <Group gap="xs" wrap="nowrap">
                {modelName(model.version)}
                {isActive(model) && <Badge color="teal">{capitalised(roleOf(market))}</Badge>}
              </Group>
            ),
          },
          { title: 'Learned', cell: ({ createdAt }) => formatTime(createdAt) },
          { title: 'Method', cell: ({ learner }) => titles.get(learner) ?? learner },
          { title: 'Bids', kind: 'figure', cell: ({ samples }) => formatNumber(samples) },
          {
            title: format.words.gain,
            kind: 'figure',
            cell: ({ verdict, notes }) => verdict && formatChange(changeOf({ verdict, notes })),
          },
          { title: 'Test', cell: (model) => <TestResult model={model} /> },
          {
            title: 'Actions',
            kind: 'actions',
            cell: (model) => !isActive(model) && <Activate model={model} />,
          },
        ]}
      />
    </Section>
  );
}
