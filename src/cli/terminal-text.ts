import { shorten } from '../text/markdown.ts';

/** Text from a model or a command must not steer the terminal. */
export function inert(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '');
}

/** As 2026-01-31 09:05:00. */
export const localTime = (moment: string) => new Date(moment).toLocaleString('sv-SE');

/** Lines of cells, each column as wide as its widest. A line is cut at `maxChars`, unless that is 0. */
export function table(rows: string[][], maxChars = 0): string {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => shorten(line(row).trimEnd(), maxChars || Infinity)).join('\n');
}

/** JSON leaves DEL and the C1 controls as they are, and some terminals obey those. */
export function inertJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    /[\x7f-\x9f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}
