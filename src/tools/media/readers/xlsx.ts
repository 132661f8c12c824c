import { unzipSync } from 'fflate';
import readWorkbook from 'read-excel-file/node';
import { officeZip, runReader } from './parts/reader.ts';
import { toCsv } from './parts/rows.ts';

/** Excel keeps 15 digits, and a time of day as a moment of its day zero. */
function cellText(cell: unknown): string {
  if (typeof cell === 'number') return String(Number(cell.toPrecision(15)));
  if (!(cell instanceof Date)) return String(cell ?? '');
  const moment = new Date(Math.round(cell.getTime() / 1000) * 1000).toISOString().slice(0, 19);
  return moment.replace(/^(1899-12-30|1904-01-01)T|T00:00:00$/, '').replace('T', ' ');
}

/** What the library reads as an empty cell, though it is none. */
const UNREAD = {
  'Cells with an error such as #DIV/0!': /<(\w+:)?c [^>]*\bt="e"/g,
  'Formulas that were never calculated':
    /(?<!t="(?:str|e)"[^>]*>)<f\b[^>]*(?:\/>|>[^<]*<\/f>)(?:<v ?\/>|<v><\/v>)?<\/c>/g,
};

function warningsAbout(zip: Buffer): string[] {
  const sheets = Object.values(unzipSync(zip, { filter: ({ name }) => /^xl\/worksheets\/[^/]+\.xml$/.test(name) }));
  const xml = Buffer.concat(sheets).toString('latin1');
  return Object.entries(UNREAD).flatMap(([what, pattern]) => {
    const count = xml.match(pattern)?.length;
    return count ? `[${what}: ${count}. They read as empty.]` : [];
  });
}

await runReader('an Excel workbook', async (bytes) => {
  const sheets = await readWorkbook(officeZip(bytes));
  const tables = sheets.map(
    ({ sheet, data }) => `## Sheet ${sheet}\n\n${toCsv(data.map((row) => row.map(cellText))) || '[Empty.]'}`,
  );
  return [...warningsAbout(bytes), ...tables].join('\n\n');
});
