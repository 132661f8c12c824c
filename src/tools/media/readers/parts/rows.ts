const quoted = (cell: string) => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

/** Comma-separated, without empty rows, the empty columns before a table, or the empty cells that end a row. */
export function toCsv(given: string[][]): string {
  const rows = given.map((row) => row.map((cell) => cell.trim())).filter((row) => row.some(Boolean));
  const indent = rows.reduce((least, row) => Math.min(least, row.findIndex(Boolean)), Number.POSITIVE_INFINITY);
  return rows
    .map((row) =>
      row
        .slice(indent, row.findLastIndex(Boolean) + 1)
        .map(quoted)
        .join(','),
    )
    .join('\n');
}
