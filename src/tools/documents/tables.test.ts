import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { useKit } from '../../../tests/harness/media.ts';
import { inFrame } from '../../../tests/harness/tools.ts';
import { localSandbox } from '../../../tests/sandbox/local.ts';
import { signal } from '../../../tests/sandbox/open.ts';
import { readFile } from '../files/read.ts';

const kit = useKit('documents');
const REMARK = /^\[Before you compute with it: (.*)\]\n/m;

function reading() {
  const { workspace } = localSandbox();
  async function read(content, path = 'table.csv') {
    await workspace.write(path, ReadableStream.from([Buffer.from(content)]));
    return readFile.run({ path }, { workspace, signal });
  }
  const trapsIn = async (...file) => REMARK.exec(await read(...file))?.[1] ?? '';

  async function expectTraps(cases) {
    const told = [];
    for (const [content] of cases) told.push([content, await trapsIn(content)]);
    expect(told).toEqual(cases);
  }
  return { read, trapsIn, expectTraps };
}

const HEADER = 'City,Date,Paid';
const ROWS = 'Köln,2026-02-01,1200.5\nBonn,2026-02-02,300\nUlm,2026-02-03,9';
const TABLE = `${HEADER}\n${ROWS}`;
const column = (name, ...cells) => [`City,${name}`, ...cells.map((cell) => `Ulm,"${cell}"`)].join('\n');

test('a table has the same rows however it was saved', async () => {
  const { read } = reading();
  const rowsOf = async (content) => inFrame(await read(content)).replace(REMARK, '');
  const clean = 'Город,Sum\n"Köln, Süd","1,5"\n東京,"2,5"';

  expect(await rowsOf(`${clean}\n`)).toBe(clean);
  expect(await rowsOf('\uFEFFГород;Sum;\r\n;;\r\nKöln, Süd;1,5;\r\n東京;2,5;\r\n')).toBe(clean);
  expect(await rowsOf(iconv.encode('Город\tSum\r\nKöln, Süd\t1,5\r\n東京\t2,5', 'utf-16'))).toBe(clean);
  expect(await read(iconv.encode('Город;Sum\r\nМосква;1,5', 'windows-1251'))).toMatch(
    /^\[The file is probably in Windows-1251\.\].*decimal comma.*Город,Sum\nМосква,"1,5"/s,
  );
  expect(await rowsOf(iconv.encode('都市,備考\n東京,請求書です①', 'cp932'))).toBe('都市,備考\n東京,請求書です①');
  expect(await rowsOf('Город\tSum\rKöln, Süd\t1,5\r東京\t2,5')).toBe(clean);
  expect(await rowsOf('Город , Sum\n"Köln, Süd", "1,5"\n 東京, "2,5"')).toBe(clean);
  expect(await rowsOf('a\tb\tc\n\t\t5" disk')).toBe('a,b,c\n,,"5"" disk"');
  expect(await rowsOf('sep=|\nГород|Sum\nKöln, Süd|1,5\n東京|2,5')).toBe(clean);
  expect(await rowsOf('Sales, 2026\n\nГород;Sum\nKöln, Süd;1,5\n東京;2,5')).toBe(`"Sales, 2026"\n${clean}`);
});

test.each([
  ['euc-jp', '都市,備考\n東京,請求書です。お支払いは来月です①\n大阪,領収書をください'],
  ['big5', '城市,備註\n台北,這是發票的說明，請於下個月付款€\n高雄,請給我收據'],
])('a table in %s keeps the letters that Windows adds to that encoding', async (encoding, table) => {
  expect(inFrame(await reading().read(iconv.encode(table, encoding)))).toBe(table);
});

test('what was tidied away is told, since a program meets the file as it is', () =>
  reading().expectTraps([
    [TABLE, ''],
    ['City\nUlm', ''],
    ['Name,Role\nAda,"says, ""hi"""\nBo,', ''],
    [TABLE.replaceAll(',', ';'), 'The file itself has semicolons between its cells.'],
    [`sep=,\n\n${TABLE}`, 'The header is in row 3.'],
    [`${HEADER}\n${ROWS.replace(/$/gm, ',')}`, 'Row 2 has 4 cells, empty ones included, and the header has 3.'],
    [TABLE.replace('Bonn', ' Bonn'), 'Some cells have spaces around them that are not shown, as " Bonn" in row 3.'],
    ['City, Shop\nUlm, "A, B"', 'Spaces before cells are not shown, and one stands before a quoted cell in line 2.'],
  ]));

test('rows that are no data are named by their place in the file', () =>
  reading().expectTraps([
    [`Sales\nExported,2026-03-01\n,,\n${TABLE}`, 'The header is in row 4.'],
    ['Exported,2026-03-01\n\nCity,Paid\nUlm,9\nBonn,3', 'The header is in row 3.'],
    ['Sales\nCity,2025,2026\nUlm,9,4\nBonn,3,7', 'The header is in row 2.'],
    [`${HEADER}\n,,EUR\n${ROWS}`, 'Row 2 may hold units or more of the header, and not data.'],
    [TABLE.replace('1200.5', ''), ''],
    [ROWS, 'The table starts in row 1, which has numbers or dates, and so may be data and not a header.'],
    [`Sales\n${ROWS}`, 'The table starts in row 2, which has numbers or dates, and so may be data and not a header.'],
    [`${TABLE}\nAll prices are net`, 'Row 5 ("All prices are net") may be a total or a note.'],
    [`${TABLE}\nYhteensä,-,1509.5`, 'Row 5 ("Yhteensä") may be a total or a note.'],
    [`${TABLE}\nSubtotal,,1509.5\n${ROWS}\nИтого,,3019`, 'Rows 5 ("Subtotal"), 9 ("Итого") may be totals or notes.'],
  ]));

test('the spelling of numbers is named with an example, and never guessed', () => {
  const paid = (cells, ...traps) => [
    column('Paid', ...cells),
    traps.map((trap) => `Column "Paid" has ${trap}.`).join(' '),
  ];
  return reading().expectTraps([
    paid(['1.250', '0.125', '-4', '1e3']),
    paid(['1,200', '7'], 'a comma that may mark either thousands or decimals, as "1,200" in row 2'),
    paid(['1.200', '7'], 'a point that may mark either thousands or decimals, as "1.200" in row 2'),
    paid(['1,200', '7.5'], 'commas between thousands, as "1,200" in row 2'),
    paid(['1.200', '7,5'], 'a decimal comma, as "7,5" in row 3', 'points between thousands, as "1.200" in row 2'),
    paid(['1.5', '7,5'], 'a decimal point, as "1.5" in row 2', 'a decimal comma, as "7,5" in row 3'),
    paid(['1\u00a0200'], 'no-break spaces between thousands, as "1\u00a0200" in row 2'),
    paid(
      ['(45.25)', '3-'],
      'negative numbers in brackets, as "(45.25)" in row 2',
      'the minus sign after the number, as "3-" in row 3',
    ),
    paid(
      ['−4', '１２'],
      'a minus sign that is not ASCII, as "−4" in row 2',
      'digits that are not ASCII, as "１２" in row 3',
    ),
    paid(['7', '12 руб.'], 'a unit or a currency beside the number, as "12 руб." in row 3'),
    paid(['417', '00418'], 'codes that would lose digits if read as numbers, as "00418" in row 3'),
    ['Net,Tax\n$10,$2', 'Columns "Net", "Tax" have a unit or a currency beside the number, as "$10" in row 2.'],
  ]);
});

test('the order of dates is named with the value that shows it', () => {
  const due = (cells, ...traps) => [
    column('Due date', ...cells),
    traps.map((trap) => `Column "Due date" has ${trap}.`).join(' '),
  ];
  return reading().expectTraps([
    due(['2026/02/01', '3 Feb 2026']),
    due(['01/02/2026', '13/02/2026'], 'dates with the day first, as "13/02/2026" in row 3'),
    due(['1/2/26', '2/13/26 9:30'], 'dates with the month first, as "2/13/26 9:30" in row 3'),
    due(['01.02.2026'], 'dates with the day first, as "01.02.2026" in row 2'),
    due(['01/02/2026'], 'dates that do not show whether the day or the month is first, as "01/02/2026" in row 2'),
    due(['46054'], `what may be dates as a spreadsheet's count of days since 1899-12-30, as "46054" in row 2`),
  ]);
});

test('a trap far below the first page is told on it', async () => {
  const rows = Array.from({ length: 9000 }, (_, index) => (index === 8000 ? 'n/a' : index));
  expect(await reading().trapsIn(column('Paid', ...rows))).toBe(
    'Column "Paid" has text among the numbers, as "n/a" in row 8002.',
  );
});

test('a table that is too long to be checked whole says so', async () => {
  const row = `Ulm,${'x'.repeat(100_000)}\n`;
  expect(await reading().trapsIn(`City,Note\n${row.repeat(200)}`)).toBe(
    'Only its first 168 rows are shown and were checked.',
  );
});

test('a stray quotation mark is named in such a table too', async () => {
  const rows = `Ulm,${'x'.repeat(100_000)}\n`.repeat(200);
  await expect(reading().read(`City,Note\nBonn,"open\n${rows}`)).rejects.toThrow('row 2 has a stray quotation mark');
});

test('each sheet has its own remark, with its own numbers of rows', async () => {
  const script = `import openpyxl, sys
book = openpyxl.Workbook(); rates = book.create_sheet("Rates")
for row in [["Sales"], [], [None, "City", "Paid"], [None, "Ulm", 12], [None, "Bonn", "30"]]: book.active.append(row)
for row in [["Unit", "Rate"], ["USD", 1.125]]: rates.append(row)
book.save(sys.stdout.buffer)`;
  const text = inFrame(await reading().read(kit.run('python3', ['-c', script]), 'a.xlsx'));

  expect(text.split('\n\n').slice(1)).toEqual([
    '## Sheet Sheet',
    '[Before you compute with it: The header is in row 3. Column "Paid" has numbers stored as text, as "30" in row 5.]\nSales\n,City,Paid\n,Ulm,12\n,Bonn,30',
    '## Sheet Rates',
    'Unit,Rate\nUSD,1.125',
  ]);
});
