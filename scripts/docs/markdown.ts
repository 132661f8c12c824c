export function code(value: unknown): string {
  return `\`${value}\``;
}

export function table(columns: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map(escapeCell).join(' | ')} |`;
  return [line(columns), `${'|---'.repeat(columns.length)}|`, ...rows.map(line)].join('\n');
}

/** Outside code spans, `<name>` would be taken for HTML and vanish. */
function escapeCell(text: string): string {
  return text
    .replace(/`[^`]*`|</g, (found) => (found === '<' ? '\\<' : found))
    .replaceAll('|', '\\|')
    .replaceAll('\n', ' ');
}
