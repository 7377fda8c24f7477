import { fromMicros } from '../../../core/base/money.js';
import { invalid, Problem } from '../../../core/base/problem.js';
import type { BaseSettings } from '../../../core/contracts/settings.js';
import { formatNamed } from '../../../core/formats/registry.js';
import { roundedReserveMicros } from '../../../core/formats/single-price/clearing/published.js';
import { singlePriceFormat } from '../../../core/formats/single-price/format.js';
import { type Seen, warningAbout } from '../../../core/formats/single-price/signals/seen.js';
import { BID_COLUMN } from '../../../core/formats/single-price/terms/columns.js';
import type { LogLayout } from '../../../core/samples/layout.js';
import {
  FEATURE_PREFIX,
  featuresAt,
  normalName,
  numberAt,
  type SampleRows,
} from '../../../core/samples/table.js';
import {
  keepCostAsFeature,
  lotColumnsOf,
  lotFieldsOf,
  RESERVE_HEADINGS,
  takeEstimate,
} from '../../../files/logs/catalogue.js';
import { isHeaded } from '../../../files/logs/columns.js';
import { type ReadOptions, shown } from '../../../files/logs/options.js';
import { toCsv } from '../../../files/output/csv.js';
import { unwrap } from '../../client/index.js';
import { readMarket, serverClient } from '../shared/client.js';
import { readLogFile, writeCsvFile } from '../shared/files.js';
import type { LearnerFlags, ServerFlags } from '../shared/flags.js';
import { offlineMarket, readSamples } from '../shared/offline.js';
import { notesOn, printNotes, printResult, showProgress } from '../shared/output.js';

interface ReserveFlags extends ServerFlags, LearnerFlags, ReadOptions {
  market?: string;
  log?: string;
  pricing?: string;
  logColumn?: string[];
  logSheet?: string;
  floor: number;
  round: boolean;
  out?: string;
  json?: boolean;
}

interface Pricer {
  settings: BaseSettings;
  model: unknown;
  seen?: Seen;
  notes: string[];
}

const CATALOGUE: LogLayout = {
  columns: lotColumnsOf(singlePriceFormat).filter(({ name }) => ['signal', 'cost', 'floor'].includes(name)),
  otherColumns: 'features',
};

export async function priceCatalogue(file: string, flags: ReserveFlags): Promise<void> {
  const source = flags.market || flags.log;
  if (!source) throw invalid('give --market, or --log with a bid log to learn from');
  const column = [flags.column ?? []]
    .flat()
    .filter((pair) => !flags.log || /^(signal|cost|floor)=/.test(normalName(pair)));
  const catalogue = await readLogFile(file, CATALOGUE, {
    ...flags,
    column,
    auctions: 'row',
    prices: undefined,
    keepCells: true,
  });
  keepCostAsFeature(catalogue);
  const pricer = flags.market
    ? await fromServer(source, catalogue, flags)
    : await fromLog(source, catalogue, flags);
  const { settings, model, notes } = pricer;
  notes.unshift(...notesOn(catalogue.reading));
  const { reserves, warnings } = await priceLots(catalogue, pricer, flags.round);
  const flagged = warnings.filter(Boolean).length;
  if (flagged > 0) notes.push(`Lots unlike those that were learned from, which have a warning: ${flagged}.`);
  const unsignalled = catalogue.numbers.get(BID_COLUMN.signal)?.filter(Number.isNaN).length;
  if (model && reserves.every((reserve) => reserve <= settings.floor)) {
    const cause =
      settings.format === 'first-price'
        ? ' First-price floors can be learned only from auctions whose floors were varied by experiment.'
        : '';
    notes.push(`The model has no reserve above the floor for these lots.${cause}`);
  } else if (model && unsignalled !== 0) {
    notes.push(
      unsignalled
        ? `Lots that have no signal, and are priced without one: ${unsignalled}.`
        : 'The catalogue has no signal column, so lots are priced without one. If it has one by another name, give --column signal=HEADER.',
    );
  }
  const headers = catalogue.reading.columns.map(({ header }) => header);
  const ownReserves = headers.find((header) => isHeaded({ header }, RESERVE_HEADINGS));
  if (ownReserves) notes.push(`In a sale, a lot's own ${ownReserves} replaces its learned_reserve.`);
  const columns = [
    ...headers,
    ownReserves ? 'learned_reserve' : 'reserve',
    ...(flagged > 0 ? ['warning'] : []),
  ];
  // The sheet goes back to the program that saved it, so it keeps its delimiter and decimal mark.
  const written = (reserve: number): string =>
    String(reserve).replace('.', catalogue.hasDecimalCommas ? ',' : '.');
  const rows = catalogue.cells.map((cells, row) =>
    [...cells, written(reserves[row]), warnings[row] ?? null].slice(0, columns.length),
  );
  const table = { columns, rows };
  if (flags.out) await writeCsvFile(flags.out, table, catalogue.delimiter);
  if (flags.json) {
    const priced = catalogue.cells.map((cells, row) => ({
      line: catalogue.lines[row],
      cells,
      reserve: reserves[row],
      warning: warnings[row],
    }));
    return printResult(flags, { columns: headers, lots: priced, notes }, []);
  }
  printNotes(notes);
  process.stdout.write(
    flags.out ? `Wrote ${catalogue.rowCount} reserves to ${flags.out}.\n` : toCsv(table, catalogue.delimiter),
  );
}

async function priceLots(
  catalogue: SampleRows,
  { settings, model, seen }: Pricer,
  rounds: boolean,
): Promise<{ reserves: number[]; warnings: (string | undefined)[] }> {
  const format = formatNamed(settings.format);
  if (!format.quoteMicros)
    throw new Problem('wrong-state', `a ${settings.format} market has no reserve to quote`);
  const steadyModel = model && (format.withoutExperiment?.(model) ?? model);
  const [reserves, warnings]: [number[], (string | undefined)[]] = [[], []];
  for (let row = 0; row < catalogue.rowCount; row++) {
    const fields = lotFieldsOf(CATALOGUE.columns, (column) => numberAt(catalogue, column, row));
    const lot = { id: String(row), ...fields, features: featuresAt(catalogue, row) };
    const exactMicros = await format.quoteMicros(lot, { settings, model: steadyModel, secret: '', nowMs: 0 });
    reserves.push(fromMicros(rounds ? roundedReserveMicros(exactMicros, lot, settings) : exactMicros));
    warnings.push(warningAbout(lot, seen));
    showProgress(row / catalogue.rowCount, 'pricing');
  }
  return { reserves, warnings };
}

/** Prices here with a copy of the model: a quote from the server would be stored, and might fall in the holdout. */
async function fromServer(market: string, catalogue: SampleRows, flags: ServerFlags): Promise<Pricer> {
  const client = serverClient(flags);
  const { format = 'myerson', floor = 0, activeModel: version, ...own } = await readMarket(client, market);
  const settings = { ...own, format, floor };
  if (version === null)
    return {
      settings,
      model: null,
      notes: ["No model is in service, so every reserve is the market's floor."],
    };
  const params = { path: { market, version } };
  const { parameters, hasNetwork, notes } = await unwrap(
    client.GET('/v1/markets/{market}/models/{version}', { params }),
  );
  const file = hasNetwork
    ? await unwrap(
        client.GET('/v1/markets/{market}/models/{version}/network', { params, parseAs: 'arrayBuffer' }),
      )
    : undefined;
  const network = file && new Uint8Array(file);
  return {
    settings,
    model: await formatNamed(format).loadModel({ parameters, network }),
    seen: notes?.seen as Seen | undefined,
    notes: takeEstimate(catalogue),
  };
}

async function fromLog(file: string, catalogue: SampleRows, flags: ReserveFlags): Promise<Pricer> {
  const { pricing, floor, column = [], logColumn = [] } = flags;
  if (!pricing) throw invalid("--log needs --pricing, the rule that the log's bids were made under");
  // A printed reserve cannot rank bidders, so the highest bid wins whatever rule the log had.
  const market = offlineMarket({ format: pricing === 'myerson' ? 'second-price' : pricing, floor }, flags);
  const options = {
    ...flags,
    pricing,
    ignore: [],
    sheet: flags.logSheet,
    column: [...[column].flat().filter((pair) => !/^(cost|floor)=/.test(normalName(pair))), ...logColumn],
  };
  const { samples, reading } = await readSamples(file, market.format.logLayout(market.settings), options);
  const ofEstimate = [BID_COLUMN.payment, BID_COLUMN.signal].some((name) => samples.numbers.has(name))
    ? takeEstimate(catalogue)
    : [];
  // What the catalogue lacks is not known before the sale, or is of no use in pricing it.
  for (const columns of [samples.numbers, samples.labels]) {
    for (const name of columns.keys()) {
      const isKnownAhead = name.startsWith(FEATURE_PREFIX) || name === BID_COLUMN.signal;
      if (isKnownAhead && !catalogue.numbers.has(name) && !catalogue.labels.has(name)) columns.delete(name);
    }
  }
  const notes = [
    ...notesOn(reading).map((note) => `${file}: ${note}`),
    ...ofEstimate,
    ...matchSpellings(catalogue, samples, flags.case === 'ignore'),
  ];
  const fit = await market.refit(samples);
  const { passed, reason } = fit.verdict;
  return {
    settings: market.settings,
    model: market.model,
    seen: passed ? (fit.notes?.seen as Seen | undefined) : undefined,
    notes: passed
      ? notes
      : [...notes, `Every reserve is the floor, since no model passed the gate: ${reason}.`],
  };
}

/** Gives the catalogue's categories the log's spelling if case is ignored, and otherwise says where they differ. */
function matchSpellings(catalogue: SampleRows, log: SampleRows, ignoresCase: boolean): string[] {
  const notes: string[] = [];
  for (const [name, { values }] of catalogue.labels) {
    const known = new Set(log.labels.get(name)?.values);
    const byLowerCase = new Map([...known].map((value) => [value.toLowerCase(), value]));
    for (const [at, value] of values.entries()) {
      const logged = known.has(value) ? undefined : byLowerCase.get(value.toLowerCase());
      if (logged === undefined) continue;
      if (ignoresCase) values[at] = logged;
      else
        notes.push(
          `The catalogue has ${shown(value)} and the log ${shown(logged)}. To make them one, add --case ignore.`,
        );
    }
  }
  return notes;
}
