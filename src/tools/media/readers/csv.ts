import Papa from 'papaparse';
import { runReader, Unreadable, utf8 } from './reader.ts';
import { toCsv } from './rows.ts';

/** On a tie the earlier wins: commas are also found inside the numbers of a file that has another separator. */
const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLE_ROWS = 200;

/** How many rows `delimiter` splits into the same number of cells. Titles and totals need not agree. */
function agreement(text: string, delimiter: string): number {
  const { data } = Papa.parse<string[]>(text, { delimiter, preview: SAMPLE_ROWS, skipEmptyLines: 'greedy' });
  const byWidth = Map.groupBy(data, (row) => row.length);
  byWidth.delete(1);
  return Math.max(0, ...byWidth.values().map((rows) => rows.length));
}

function separatorOf(text: string): string {
  const scores = SEPARATORS.map((separator) => agreement(text, separator));
  return SEPARATORS[scores.indexOf(Math.max(...scores))] ?? ',';
}

await runReader('CSV', (bytes) => {
  const whole = utf8(bytes).replace(/\r\n?/g, '\n');
  // Excel's way to name the separator.
  const [hint = '', named] = /^"?sep=(.)"?\n/i.exec(whole) ?? [];
  const text = whole.slice(hint.length);

  const { data, errors } = Papa.parse<string[]>(text, { delimiter: named ?? separatorOf(text), newline: '\n' });
  const [fault] = errors;
  if (fault) throw new Unreadable(`row ${(fault.row ?? 0) + 1} has a stray quotation mark. Read it with raw: true`);
  return toCsv(data);
});
