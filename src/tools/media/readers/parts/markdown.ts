import Turndown from 'turndown';

function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.trim().replace(/\s+/g, ' ').replaceAll('|', '\\|')).join(' | ')} |`;
}

/** The whole document. Picking its readable part, as for a web page, could drop what the user asks about. */
export function toMarkdown(html: string): string {
  const converter = new Turndown({ headingStyle: 'atx', bulletListMarker: '-', codeBlockStyle: 'fenced' });
  // The reader is a model, for which backslashes only change names and numbers.
  converter.escape = (text) => text;
  return converter
    .remove(['script', 'style', 'template'])
    .addRule('image', {
      filter: 'img',
      replacement: (_, image) => `[${`Image ${image.getAttribute('alt') ?? ''}`.trim()}]`,
    })
    .addRule('struck', {
      filter: ({ nodeName }) => /^(DEL|S|STRIKE)$/.test(nodeName),
      replacement: (text) => `~~${text}~~`,
    })
    .addRule('raised', { filter: 'sup', replacement: (text) => `^${text}^` })
    .addRule('cell', {
      filter: ['td', 'th'],
      replacement: (text, cell) => `${text}${'\0'.repeat(Math.min(Number(cell.getAttribute('colspan')) || 1, 100))}`,
    })
    .addRule('row', { filter: 'tr', replacement: (cells) => `\n${tableRow(cells.split('\0').slice(0, -1))}\n` })
    .turndown(html.replaceAll('\0', ''));
}
