import Turndown from 'turndown';

function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.trim().replace(/\s+/g, ' ').replaceAll('|', '\\|')).join(' | ')} |`;
}

const MAX_SPAN = 100;

/** Of Turndown's DOM. */
interface Element {
  nodeName: string;
  parentNode: object | null;
  children: ArrayLike<Element>;
  getAttribute(name: string): string | null;
  hasAttribute(name: string): boolean;
}

const styleOf = (node: Element) => node.getAttribute('style') ?? '';
const isStruck = (node: Element) => /^(DEL|S|STRIKE)$/.test(node.nodeName) || /line-through/.test(styleOf(node));

function shownIn(input: Element): string {
  const type = input.getAttribute('type') ?? '';
  if (/^(checkbox|radio)$/i.test(type)) return input.hasAttribute('checked') ? '☒' : '☐';
  return /^(hidden|password)$/i.test(type) ? '' : `[${input.getAttribute('value') ?? ''}]`;
}

/** For each table: how many more rows each column is taken for by a cell above. */
const takenBelow = new WeakMap<object, number[]>();

/** A row's texts, each in its column. Rows come in their order. */
function placed(texts: string[], row: Element): string[] {
  const table = row.parentNode ?? row;
  const taken = takenBelow.get(table) ?? [];
  const spanOf = (cell: Element, name: string) => Math.max(1, Math.min(Number(cell.getAttribute(name)) || 1, MAX_SPAN));
  const columns: string[] = [];
  for (const [index, cell] of Array.from(row.children).entries()) {
    while (taken[columns.length]) columns.push('');
    for (let column = 0; column < spanOf(cell, 'colspan'); column++) {
      taken[columns.length] = spanOf(cell, 'rowspan');
      columns.push(column === 0 ? (texts[index] ?? '') : '');
    }
  }
  takenBelow.set(
    table,
    taken.map((rows) => Math.max(0, rows - 1)),
  );
  return columns;
}

function converterWith(rowOf: (cells: string[], row: Element) => string): Turndown {
  const converter = new Turndown({ headingStyle: 'atx', bulletListMarker: '-', codeBlockStyle: 'fenced' });
  // The reader is a model, for which backslashes only change names and numbers.
  converter.escape = (text) => text;
  return converter
    .remove(['script', 'style', 'template'])
    .addRule('image', {
      filter: 'img',
      replacement: (_, image) => `[${`Image ${image.getAttribute('alt') ?? ''}`.trim()}]`,
    })
    .addRule('struck', { filter: isStruck, replacement: (text) => `~~${text}~~` })
    .addRule('raised', { filter: 'sup', replacement: (text) => `^${text}^` })
    .addRule('unseen', {
      filter: (node) => /display:\s*none/i.test(styleOf(node)) || node.hasAttribute('hidden'),
      replacement: () => '',
    })
    .addRule('input', { filter: 'input', replacement: (_, input) => shownIn(input) })
    .addRule('cell', {
      filter: ['td', 'th'],
      replacement: (text, cell) => `${isStruck(cell) ? `~~${text}~~` : text}\0`,
    })
    .addRule('row', { filter: 'tr', replacement: (texts, row) => `\n${rowOf(texts.split('\0'), row)}\n` });
}

/** The whole document. Picking its readable part, as for a web page, could drop what the user asks about. */
export function toMarkdown(html: string): string {
  return converterWith((cells, row) => tableRow(placed(cells, row))).turndown(html.replaceAll('\0', ''));
}

/** Mail is laid out in nested tables, which as grids would drown its words. Each row becomes a line. */
export function mailToMarkdown(html: string): string {
  const lineOf = (cells: string[]) => cells.flatMap((cell) => cell.trim() || []).join(' · ');
  return converterWith(lineOf).remove('title').turndown(html.replaceAll('\0', ''));
}
