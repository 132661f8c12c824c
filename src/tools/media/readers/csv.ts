import { CsvError, parse } from 'csv-parse/sync';
import { runReader, Unreadable } from './parts/reader.ts';
import { toCsv } from './parts/rows.ts';
import { textOf } from './parts/text.ts';

/** On a tie the earlier wins: commas are also found inside the numbers of a file that has another separator. */
const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLE_ROWS = 200;
const LENIENT = { ltrim: true, relax_column_count: true, relax_quotes: true, skip_empty_lines: true };

/** How many rows `delimiter` splits into the same number of cells. Titles and totals need not agree. */
function agreement(text: string, delimiter: string): number {
  const rows = parse(text, { ...LENIENT, delimiter, to: SAMPLE_ROWS, skip_records_with_error: true });
  const byWidth = Map.groupBy(rows, (row) => row.length);
  byWidth.delete(1);
  return Math.max(0, ...byWidth.values().map((alike) => alike.length));
}

function separatorOf(text: string): string {
  const scores = SEPARATORS.map((separator) => agreement(text, separator));
  return SEPARATORS[scores.indexOf(Math.max(...scores))] ?? ',';
}

await runReader('CSV', (bytes) => {
  const whole = textOf(bytes).replace(/\r\n?/g, '\n');
  // Excel's way to name the separator.
  const [hint = '', named] = /^"?sep=(.)"?\n/i.exec(whole) ?? [];
  const text = whole.slice(hint.length);
  try {
    return toCsv(parse(text, { ...LENIENT, delimiter: named ?? separatorOf(text) }));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new Unreadable(`row ${Number(error.records) + 1} has a stray quotation mark. Read it with raw: true`);
  }
});
