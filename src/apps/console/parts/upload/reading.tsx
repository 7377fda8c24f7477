import { Accordion, Alert, NativeSelect, SimpleGrid, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import type { FileOutline } from '../../../../files/logs/outline.js';
import type { ColumnReport, Reading } from '../../../../files/logs/report.js';
import { counted, formatNumber, NOTHING } from '../../shared/text.js';
import { DataTable } from '../data-table.js';
import { type Choices, inPageWords, LEFT_OUT, type Vocabulary, withColumn, withOption } from './choices.js';

const AUTOMATIC = 'Work it out';
const COLUMNS_A_PAGE = 30;

interface ChoiceProps {
  vocabulary: Vocabulary;
  choices: Choices;
  onChange: (choices: Choices) => void;
}

function wordsFor({ readAs, unit }: ColumnReport, { columns }: Vocabulary): string {
  const words = { [LEFT_OUT]: 'Left out', feature: 'A feature to learn from', ...columns }[readAs] ?? readAs;
  return unit ? `${words}, in ${unit}` : words;
}

export function ColumnChoices({
  outline: { headers, rows },
  reading,
  vocabulary,
  choices,
  onChange,
}: ChoiceProps & { outline: FileOutline; reading: Reading | undefined }): ReactNode {
  const nameAt = (place: number): string => headers[place] || `Column ${place + 1}`;
  const names = Object.entries({ ...vocabulary.columns, [LEFT_OUT]: 'Leave out' });
  const select = (place: number): ReactNode => {
    const chosen = choices.columns[place] ?? '';
    const found = !chosen && reading?.columns[place];
    return (
      <NativeSelect
        size="xs"
        miw={200}
        aria-label={`Read ${nameAt(place)} as`}
        data={[
          { value: '', label: found ? `${wordsFor(found, vocabulary)} (worked out)` : AUTOMATIC },
          ...names.map(([value, label]) => ({ value, label })),
        ]}
        value={chosen}
        onChange={(event) => onChange(withColumn(choices, place, event.target.value))}
      />
    );
  };
  return (
    <DataTable
      label="Columns of the file"
      pageSize={COLUMNS_A_PAGE}
      rows={[...headers.keys()]}
      columns={[
        { title: 'Your column', cell: nameAt },
        { title: 'First rows', cell: (place) => rows.map((cells) => cells[place] || NOTHING).join(' · ') },
        { title: 'Read as', kind: 'prose', cell: select },
      ]}
    />
  );
}

export function OptionChoices({
  isNeeded,
  vocabulary,
  choices,
  onChange,
}: ChoiceProps & { isNeeded: boolean }): ReactNode {
  const fields = Object.entries(vocabulary.options).map(([name, { label, values }]) => {
    const chosen = choices.options[name] ?? '';
    const choose = (value: string): unknown => value !== chosen && onChange(withOption(choices, name, value));
    if (values) {
      const data = Object.entries({ '': AUTOMATIC, ...values }).map(([value, words]) => ({
        value,
        label: words,
      }));
      return (
        <NativeSelect
          key={name}
          label={label}
          data={data}
          value={chosen}
          onChange={(event) => choose(event.target.value)}
        />
      );
    }
    // Each change sends the file again, so text counts only once it is finished.
    return (
      <TextInput
        key={name}
        label={label}
        placeholder={AUTOMATIC}
        defaultValue={chosen}
        onBlur={(event) => choose(event.target.value.trim())}
        onKeyDown={(event) => event.key === 'Enter' && event.currentTarget.blur()}
      />
    );
  });
  const isOpen = isNeeded || Object.keys(choices.options).length > 0;
  return (
    <Accordion key={String(isOpen)} variant="contained" defaultValue={isOpen ? 'options' : null}>
      <Accordion.Item value="options">
        <Accordion.Control>
          <Text size="sm">More about how to read it</Text>
        </Accordion.Control>
        <Accordion.Panel>
          <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }}>{fields}</SimpleGrid>
        </Accordion.Panel>
      </Accordion.Item>
    </Accordion>
  );
}

interface ReadingProps {
  reading: Reading;
  vocabulary: Vocabulary;
}

/** What a person should check. */
export function ReadingNotes({ reading, vocabulary }: ReadingProps): ReactNode {
  const { sheet, encoding, rowsWithoutBid, skippedLines, notes } = reading;
  const facts = [
    sheet !== undefined && `The sheet “${sheet}” was read.`,
    encoding !== undefined && `The text was read as ${encoding}.`,
    rowsWithoutBid > 0 && `${counted(rowsWithoutBid, 'row')} had no bid.`,
    skippedLines.length > 0 &&
      `Totals and repeated headings were passed over, first on line ${skippedLines[0]}.`,
  ];
  return (
    <>
      {notes.map((note) => (
        <Alert key={note} role="note" color="yellow">
          {inPageWords(note, vocabulary)}
        </Alert>
      ))}
      <Text size="sm" c="dimmed">
        {facts.filter(Boolean).join(' ')}
      </Text>
    </>
  );
}

/** How a file that is stored was read. */
export function StoredReading({ reading, vocabulary }: ReadingProps): ReactNode {
  return (
    <>
      <ReadingNotes reading={reading} vocabulary={vocabulary} />
      <DataTable
        label="How the columns were read"
        pageSize={COLUMNS_A_PAGE}
        rows={reading.columns}
        columns={[
          { title: 'Your column', cell: ({ header }) => header },
          { title: 'Read as', cell: (column) => wordsFor(column, vocabulary) },
          { title: 'Empty cells', kind: 'figure', cell: ({ empty = 0 }) => formatNumber(empty) },
        ]}
      />
    </>
  );
}
