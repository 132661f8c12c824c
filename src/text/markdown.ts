// For putting text from users, models and commands into Markdown of our own, where it must stay text.

/** Underscores inside a word mean nothing to Markdown, so settings' names stay readable where it is not rendered. */
export function plain(text: string): string {
  const escaped = text.replace(/(?<=[a-z\d])_+(?=[a-z\d])|([\\`*_~[\]<>|#&])/gi, (kept, special) =>
    special ? `\\${special}` : kept,
  );
  // Within a bare link a backslash is no escape, so an address that needs one must not be taken for a link.
  return escaped.replace(/\S+/g, (word) =>
    word.includes('\\') ? word.replace(/:(?=\/\/)|(?<=www)\./gi, '\\$&') : word,
  );
}

export function shorten(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).toWellFormed()}…`;
}

export function oneLine(text: string, maxChars = 120): string {
  return shorten(text.replace(/\s+/g, ' ').trim(), maxChars);
}

/** A stretch of a text. Where that cuts a word it has an ellipsis, by which a secret's remains are found and masked. */
export function excerpt(text: string, from: number, to = text.length): string {
  const markAt = (at: number) => (at > 0 && /^\S\S$/.test(text.slice(at - 1, at + 1)) ? '…' : '');
  return markAt(from) + text.slice(from, to).toWellFormed() + markAt(to);
}

function fenceFor(text: string, minimum: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(minimum, longest + 1));
}

/** On one line, shortened. */
export function code(text: string, maxChars = 80): string {
  return codeSpan(oneLine(text, maxChars));
}

export function codeSpan(line: string): string {
  const fence = fenceFor(line, 1);
  const padding = line.includes('`') ? ' ' : '';
  return line && `${fence}${padding}${line}${padding}${fence}`;
}

/** As `plain`, but what stands between backticks, such as a command to type, is code. */
export function ticked(text: string): string {
  return text
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? code(part, Infinity) : plain(part)))
    .join('');
}

export function codeBlock(text: string, language = ''): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}
