import { Button, Fieldset, Group, SimpleGrid, Stack, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { api, LIVE, queryClient } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import type { ConsoleFormat, Field } from '../../shared/format.js';
import { Page, Section } from '../../parts/layout.js';
import { Failure, Loaded } from '../../parts/states.js';
import { Changes } from './changes.js';
import { type Draft, Setting } from '../../parts/setting.js';

const LEARNING: Field[] = [
  {
    name: 'holdout',
    label: 'Holdout',
    description:
      'The share of auctions that run without the model while it is on, which shows a collapse within minutes. Above 0, Outcry also turns the model down or off for days at a time, to measure what it adds once bidders react. At 0 the model always runs at full strength, and nothing is measured.',
    input: 'percent',
    placeholder: '5',
  },
  {
    name: 'refit',
    label: 'Learn a new model',
    description: 'Only when there are new bids.',
    input: [
      [{ everySeconds: 900 }, 'Every 15 minutes'],
      [{ everySeconds: 3600 }, 'Every hour'],
      [{ everySeconds: 86_400 }, 'Every day'],
      [{ everySeconds: 604_800 }, 'Every week'],
      [false, 'Only when asked'],
    ],
  },
  {
    name: 'promote',
    label: 'When a new model is better',
    description: 'Better means that it wins on auctions it has not seen, at unchanged bids.',
    input: [
      ['auto', 'Put it in service'],
      ['manual', 'Wait for a person'],
    ],
  },
];

const SAFETY: Field[] = [
  {
    name: 'autoRollback',
    label: 'Roll back automatically',
    description:
      'Take a model out of service when the holdout is clearly ahead of it, or when it clearly loses money once bidders have reacted.',
    input: 'switch',
  },
  {
    name: 'shadow',
    label: 'Shadow mode',
    description:
      'Run every auction without the model, and only report its gain at unchanged bids. Bidders cannot react to it, so what it would add stays unknown.',
    input: 'switch',
  },
];

const TIME_ZONE: Field = {
  name: 'timeZone',
  label: 'Time zone',
  description: "Where the market's days and months begin. It cannot change once there is data.",
  input: [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])].map((zone) => [
    zone,
    zone.replaceAll('_', ' '),
  ]),
};

const RETENTION: Field = {
  name: 'retentionDays',
  label: 'Days to keep auctions',
  description: 'Older auctions are deleted for good. Their charges are kept.',
  input: 'whole',
  placeholder: 'For ever',
};

const TOKEN_DAYS: Field = {
  name: 'tokenDays',
  label: "Days that a winner's token can bill",
  description: 'A click or an impression that comes later with the token is refused.',
  input: 'whole',
  placeholder: '7',
};

function groupsOf({ fields, learning }: ConsoleFormat): [string, Field[]][] {
  const basics: [string, Field[]] = ['The market', [...fields, TIME_ZONE, TOKEN_DAYS, RETENTION]];
  return learning
    ? [basics, ['Guard rails', [...SAFETY, ...learning.guardRails]], ['Learning', LEARNING]]
    : [basics];
}

export function SettingsPage(): ReactNode {
  const { market, format, path } = useMarket();
  const isAdmin = useIsAdmin();
  const [draft, setDraft] = useState<Draft>({});
  // Only what was touched is sent, so that nobody else's change is undone.
  const save = api.useMutation('patch', '/v1/markets/{market}', {
    onSuccess(saved) {
      queryClient.setQueryData(
        api.queryOptions('get', '/v1/markets/{market}', { params: { path } }).queryKey,
        saved,
      );
      setDraft({});
    },
  });
  const changes = api.useQuery('get', '/v1/markets/{market}/changes', { params: { path } }, LIVE);
  const isChanged = Object.keys(draft).length > 0;
  const shown = { ...market, ...draft };
  return (
    <Page title="Settings" about={`${format.label}, in ${market.currency}. ${format.about}`}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate({ params: { path }, body: draft });
        }}
      >
        <Fieldset variant="unstyled" disabled={!isAdmin} miw={0}>
          <Stack gap="lg">
            {groupsOf(format).map(([title, fields]) => (
              <Section key={title} title={title}>
                <SimpleGrid cols={{ base: 1, md: 2 }} spacing="xl" verticalSpacing="lg">
                  {fields.map((field) => (
                    <Setting
                      key={field.name}
                      field={field}
                      settings={shown}
                      onChange={(value) => setDraft({ ...draft, [field.name]: value })}
                    />
                  ))}
                </SimpleGrid>
              </Section>
            ))}
            <Failure error={save.error} title="Nothing was saved" />
            <Group
              pos={isChanged ? 'sticky' : undefined}
              bottom={0}
              py="sm"
              my={-12}
              bg="var(--page)"
              style={{ zIndex: 10 }}
            >
              <Button type="submit" disabled={!isChanged} loading={save.isPending}>
                Save changes
              </Button>
              <Text size="sm" c="dimmed" role="status">
                {!isAdmin && 'Your key may read settings, but not change them.'}
                {isChanged
                  ? 'You have unsaved changes.'
                  : save.isSuccess && 'Saved. The next auction uses them.'}
              </Text>
            </Group>
          </Stack>
        </Fieldset>
      </form>
      <Section title="Who changed what">
        <Loaded query={changes}>{(data) => <Changes changes={data.changes} />}</Loaded>
      </Section>
    </Page>
  );
}
