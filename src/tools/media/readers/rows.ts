import Papa from 'papaparse';

/** Comma-separated, without empty rows or the empty cells that end a row. */
export function toCsv(rows: string[][]): string {
  const trimmed = rows.map((row) => row.slice(0, row.findLastIndex((cell) => cell.trim() !== '') + 1));
  return Papa.unparse(
    trimmed.filter((row) => row.length > 0),
    { newline: '\n' },
  );
}
