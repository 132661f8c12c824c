import type { Mark, Run } from './runs.ts';

/** Bounded, since it is repeated at the top of each part. */
const OPENING = /^(?<fence> {0,16}(?:`{3,20}|~{3,20}))(?<language>[^`]{0,80})$/;

function closes(line: string, fence: string): boolean {
  return /^(`+|~+)$/.test(line.trim()) && line.trim().startsWith(fence.trim());
}

/** Markdown as it is written, with only its fenced blocks of code told apart. */
export function fenced(markdown: string): Run[] {
  const lines = markdown.split(/\r?\n/);
  const runs: Run[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const { fence, language } = OPENING.exec(line)?.groups ?? {};
    if (!fence) {
      runs.push({ text: `${line}\n`, marks: [] });
      continue;
    }

    const from = ++at;
    while (at < lines.length && !closes(lines[at] ?? '', fence)) at++;
    const listing: Mark = { kind: 'listing', fence, language: /^[\w#+.-]*/.exec(language?.trim() ?? '')?.[0] };
    const caption = language?.trim().slice(listing.language?.length).trim();
    if (caption) runs.push({ text: `${caption}\n`, marks: [] });
    runs.push({ text: lines.slice(from, at).join('\n'), marks: [listing] }, { text: '\n', marks: [] });
  }
  return runs;
}
