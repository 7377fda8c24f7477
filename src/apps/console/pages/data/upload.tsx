import {
  Accordion,
  Alert,
  Button,
  NativeSelect,
  SimpleGrid,
  Stack,
  TagsInput,
  Text,
  TextInput,
  ThemeIcon,
} from '@mantine/core';
import { Dropzone } from '@mantine/dropzone';
import { useSetState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { CircleCheck, FileUp } from 'lucide-react';
import type { ReactNode } from 'react';
import { type operations, unwrap } from '../../../client/index.js';
import { type Answer, client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { Failure } from '../../parts/states.js';
import { counted, formatNumber } from '../../shared/text.js';

type ImportQuery = NonNullable<operations['Imports_import']['parameters']['query']>;

const NO_HINTS = {
  price: '',
  signal: '',
  auction_id: '',
  auctions: '',
  prices: '',
  sheet: '',
  case: '',
  decimal: '',
  dates: '',
  pricing: '',
  encoding: '',
  ignore: [] as string[],
};
type Hints = typeof NO_HINTS;

function queryOf({ price, signal, auction_id, ...rest }: Hints, file: File): ImportQuery {
  const column = Object.entries({ price, signal, auction_id }).flatMap(([name, header]) =>
    header ? [`${name}=${header}`] : [],
  );
  return { ...Object.fromEntries(Object.entries(rest).filter(([, hint]) => hint)), column, name: file.name };
}

export function Upload(): ReactNode {
  const tools = useMarket();
  const [hints, setHints] = useSetState(NO_HINTS);
  const upload = useMutation({
    mutationFn: (file: File) =>
      unwrap(
        client.POST('/v1/markets/{market}/samples', {
          params: { path: tools.path, query: queryOf(hints, file) },
          headers: { 'content-type': 'text/csv' },
          // The browser streams the file from the disk, whatever its size and encoding.
          body: '',
          bodySerializer: () => file,
        }),
      ),
  });
  return (
    <Section
      title="Add a log"
      about={`CSV, a workbook, Parquet or JSON Lines, with one bid on each row. ${tools.format.learning?.logColumns(tools.market)}`}
    >
      <Dropzone
        onDrop={([file]) => upload.mutate(file)}
        multiple={false}
        useFsAccessApi={false}
        loading={upload.isPending}
        role="button"
        inputProps={{ 'aria-label': 'Bid log' }}
      >
        <Stack align="center" gap={4} py="lg" ta="center">
          <ThemeIcon variant="light" size={44} radius="xl">
            <FileUp size={22} />
          </ThemeIcon>
          <Text fw={600}>Drop a file here, or choose one</Text>
          <Text size="sm" c="dimmed">
            Straight from a spreadsheet is fine. Auctions that are already stored are skipped.
          </Text>
        </Stack>
      </Dropzone>
      <Failure error={upload.error} title={`Nothing was added from ${upload.variables?.name}`} />
      {upload.data && <Imported result={upload.data} />}
      <Accordion
        key={String(upload.isError)}
        variant="contained"
        defaultValue={upload.isError ? 'hints' : null}
      >
        <Accordion.Item value="hints">
          <Accordion.Control>
            <Text size="sm">How to read the file</Text>
          </Accordion.Control>
          <Accordion.Panel>
            <HintFields hints={hints} onChange={setHints} />
            {(upload.isError || upload.isSuccess) && (
              <Button mt="md" onClick={() => upload.mutate(upload.variables)}>
                Read it again
              </Button>
            )}
          </Accordion.Panel>
        </Accordion.Item>
      </Accordion>
    </Section>
  );
}

function HintFields({
  hints,
  onChange,
}: {
  hints: Hints;
  onChange: (change: Partial<Hints>) => void;
}): ReactNode {
  const logHints = useMarket().format.learning?.logHints ?? [];
  const text = (
    name: 'price' | 'signal' | 'auction_id' | 'sheet' | 'encoding',
    label: string,
    placeholder: string,
  ): ReactNode => (
    <TextInput
      label={label}
      placeholder={placeholder}
      value={hints[name]}
      onChange={(event) => onChange({ [name]: event.target.value })}
    />
  );
  const choice = (
    name: 'decimal' | 'dates' | 'prices' | 'pricing' | 'auctions' | 'case',
    label: string,
    choices: Record<string, string>,
  ): ReactNode => (
    <NativeSelect
      label={label}
      data={Object.entries(choices).map(([value, words]) => ({ value, label: words }))}
      value={hints[name]}
      onChange={(event) => onChange({ [name]: event.target.value })}
    />
  );
  return (
    <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }}>
      {logHints.includes('price') && text('price', 'Heading of the price column', 'price')}
      {logHints.includes('signal') && text('signal', 'Heading of the signal column', 'signal')}
      {text('auction_id', 'Heading of the auction column', 'auction_id')}
      {choice('auctions', 'One auction is', {
        '': 'Work it out',
        id: 'An id',
        'id-and-date': 'An id and a date',
        row: 'A row',
      })}
      {logHints.includes('price') &&
        choice('prices', 'Prices are', {
          '': 'Work it out',
          bids: 'Bids',
          paid: 'What was paid for each lot',
        })}
      <TagsInput
        label="Columns to leave out"
        value={hints.ignore}
        onChange={(ignore) => onChange({ ignore })}
      />
      {choice('decimal', 'Numbers', { '': 'Work it out', point: '1,234.50', comma: '1.234,50' })}
      {choice('dates', 'Dates', { '': 'Work it out', dmy: 'Day first', mdy: 'Month first' })}
      {logHints.includes('pricing') &&
        choice('pricing', 'The bids were made in', {
          '': 'Auctions like this market’s',
          'second-price': 'Second-price auctions',
          'first-price': 'First-price auctions',
        })}
      {text('encoding', 'Text encoding', 'Work it out')}
      {text('sheet', 'Sheet of a workbook', 'Work it out')}
      {choice('case', 'Acme and ACME are', { '': 'Two names', ignore: 'One name' })}
    </SimpleGrid>
  );
}

function Imported({
  result: { accepted, duplicates, replaced, rowsWithoutBid, encoding, notes, columns },
}: {
  result: Answer<'/v1/markets/{market}/imports/{id}'>;
}): ReactNode {
  return (
    <>
      <Alert role="status" color="teal" icon={<CircleCheck />} title={`${counted(accepted, 'bid')} added`}>
        {duplicates > 0 && `${formatNumber(duplicates)} were already known. `}
        {replaced > 0 && `They replace ${counted(replaced, 'earlier bid')}. `}
        {rowsWithoutBid > 0 && `${counted(rowsWithoutBid, 'row')} had no bid. `}
        {encoding && `The text was read as ${encoding}. `}
        Check how the columns were read, then choose “Learn a model”.
      </Alert>
      {notes.map((note) => (
        <Alert key={note} color="yellow">
          {note}
        </Alert>
      ))}
      <DataTable
        label="How the columns were read"
        rows={columns}
        columns={[
          { title: 'Your column', cell: ({ header }) => header },
          { title: 'Read as', cell: ({ readAs, unit }) => (unit ? `${readAs} (${unit})` : readAs) },
          { title: 'Empty cells', kind: 'figure', cell: ({ empty = 0 }) => formatNumber(empty) },
        ]}
      />
    </>
  );
}
