import readWorkbook from 'read-excel-file/node';
import { officeZip, runReader } from './reader.ts';
import { toCsv } from './rows.ts';

/** Excel keeps 15 digits, and a time of day as a moment of its day zero. */
function cellText(cell: unknown): string {
  if (typeof cell === 'number') return String(Number(cell.toPrecision(15)));
  if (!(cell instanceof Date)) return String(cell ?? '');
  const moment = new Date(Math.round(cell.getTime() / 1000) * 1000).toISOString().slice(0, 19);
  return moment.replace(/^1899-12-30T|T00:00:00$/, '').replace('T', ' ');
}

await runReader('an Excel workbook', async (bytes) => {
  const sheets = await readWorkbook(officeZip(bytes));
  return sheets
    .map(({ sheet, data }) => `## Sheet ${sheet}\n\n${toCsv(data.map((row) => row.map(cellText))) || '[Empty.]'}`)
    .join('\n\n');
});
