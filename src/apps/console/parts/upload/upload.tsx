import { Button, Group, Loader, Text, Title } from '@mantine/core';
import { randomId } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Reading } from '../../../../files/logs/report.js';
import { OutcryError, unwrap } from '../../../client/index.js';
import { client } from '../../shared/api.js';
import { isUnanswered } from '../../shared/refusal.js';
import { useAction } from '../action.js';
import { Failure } from '../states.js';
import {
  COMMON_OPTIONS,
  inPageWords,
  NO_CHOICES,
  queryOf,
  type ReadQuery,
  type Vocabulary,
} from './choices.js';
import { FileDrop } from './file-drop.js';
import { ColumnChoices, OptionChoices, ReadingNotes } from './reading.js';

/** A file as it is to be read. */
export interface Sending {
  name: string;
  /** The same for every try with one file and one reading of it. */
  requestId: string;
  /** For `params.query`. */
  query: ReadQuery;
  /** Spread it into the options of the client's call. */
  request: {
    headers: Record<string, string>;
    body: string;
    bodySerializer: () => File;
    signal?: AbortSignal;
  };
}

interface UploadProps<Checked, Stored> extends Pick<Vocabulary, 'columns'> {
  label: string;
  hint?: string;
  /** Beside those that every file has. */
  options?: Vocabulary['options'];
  /** Reads the file and stores nothing. It runs again when a choice or `checkKey` changes. */
  check?: (sending: Sending) => Promise<Checked>;
  checkKey?: unknown;
  /** What storing the file would do. */
  summary?: (checked: Checked) => ReactNode;
  /** What would be stored, in full. */
  preview?: (checked: Checked) => ReactNode;
  /** The words of the button. */
  action: string;
  disabled?: boolean;
  store: (sending: Sending) => Promise<Stored>;
  onStored?: (stored: Stored) => void;
}

/** The whole file is sent for each reading, so none is repeated unasked. */
const READ_ONCE = { staleTime: 'static', gcTime: 0, retry: false } as const;
/** A few are enough to find a header, and they go in the address. */
const EXPECTED_HEADINGS_MAX = 20;

/** Takes a file, shows how it is read, and stores it only when the person says so. */
export function Upload<Checked extends Reading, Stored>(props: UploadProps<Checked, Stored>): ReactNode {
  const [chosen, setChosen] = useState<{ file: File; id: string }>();
  if (chosen) return <Preview {...props} {...chosen} onClose={() => setChosen(undefined)} />;
  return (
    <FileDrop
      label={props.label}
      hint={props.hint}
      onFile={(file) => setChosen({ file, id: randomId('') })}
    />
  );
}

function requestFor(file: File, signal?: AbortSignal): Sending['request'] {
  // The browser streams the file from the disk, whatever its size and encoding.
  return { headers: { 'content-type': 'text/csv' }, body: '', bodySerializer: () => file, signal };
}

type PreviewProps<Checked, Stored> = UploadProps<Checked, Stored> & {
  file: File;
  id: string;
  onClose: () => void;
};

function Preview<Checked extends Reading, Stored>(props: PreviewProps<Checked, Stored>): ReactNode {
  const { file, columns, check, onClose } = props;
  const vocabulary = { columns, options: { ...props.options, ...COMMON_OPTIONS } };
  const [{ choices, requestId }, setChosen] = useState({ choices: NO_CHOICES, requestId: props.id });
  const { sheet, encoding } = queryOf(choices, []);
  const outline = useQuery({
    ...READ_ONCE,
    queryKey: ['outline', props.id, sheet, encoding],
    queryFn({ signal }) {
      const query = { sheet, encoding, expect: Object.keys(columns).slice(0, EXPECTED_HEADINGS_MAX) };
      return unwrap(client.POST('/v1/files/outline', { params: { query }, ...requestFor(file, signal) }));
    },
  });
  const sending = { name: file.name, requestId, query: queryOf(choices, outline.data?.headers ?? []) };
  const checked = useQuery({
    ...READ_ONCE,
    queryKey: ['check', requestId, props.checkKey],
    queryFn: ({ signal }) => check!({ ...sending, request: requestFor(file, signal) }),
    enabled: check !== undefined && !outline.isPending,
  });
  const store = useAction(() => props.store({ ...sending, request: requestFor(file) }), {
    onSuccess(stored) {
      onClose();
      props.onStored?.(stored);
    },
  });
  const refusal = check ? checked.error : outline.error;
  const isReading = outline.isPending || checked.isFetching;
  const choosing = {
    vocabulary,
    choices,
    onChange(changed: typeof choices): void {
      // The answer to a store that is under way must still be shown.
      if (store.isPending) return;
      setChosen({ choices: changed, requestId: randomId('') });
      store.reset();
    },
  };
  const retry = (): unknown => [outline, checked].map((query) => query.isError && query.refetch());
  return (
    <>
      <Title order={3} fz="md">
        {file.name}
      </Title>
      {isReading && (
        <Group gap="xs" role="status" aria-label="Loading">
          <Loader size="xs" />
          <Text size="sm">Reading the file. Nothing is stored yet.</Text>
        </Group>
      )}
      <Failure
        error={reworded(refusal, vocabulary)}
        title="It cannot be read yet"
        retry={isUnanswered(refusal) ? retry : undefined}
      />
      {checked.data && store.isIdle && (
        <Text size="sm" role="status">
          {props.summary?.(checked.data)}
        </Text>
      )}
      {checked.data && <ReadingNotes reading={checked.data} vocabulary={vocabulary} />}
      {checked.data && props.preview?.(checked.data)}
      {outline.data && <ColumnChoices {...choosing} outline={outline.data} reading={checked.data} />}
      <OptionChoices {...choosing} isNeeded={Boolean(refusal ?? store.error)} />
      <Failure
        error={reworded(store.error, vocabulary)}
        isWrite
        title={`Nothing was stored from ${file.name}`}
      />
      <Group>
        <Button
          disabled={props.disabled || isReading || refusal !== null}
          loading={store.isPending}
          onClick={() => store.mutate()}
        >
          {props.action}
        </Button>
        <Button variant="default" disabled={store.isPending} onClick={onClose}>
          Choose another file
        </Button>
      </Group>
    </>
  );
}

function reworded(error: unknown, vocabulary: Vocabulary): unknown {
  if (!(error instanceof OutcryError) || !error.code) return error;
  return new OutcryError(error.status, { code: error.code, detail: inPageWords(error.message, vocabulary) });
}
