import { CliError } from '../errors.ts';
import { isId, isWholeId } from '../terminal/sessions.ts';

export interface Listing {
  limit: number;
  json?: boolean;
}

/** The id that was typed, or whose start was. */
export async function findId(noun: string, typed: string, ...lists: AsyncIterable<{ id: string }>[]): Promise<string> {
  const start = typed.trim().toLowerCase();
  if (isWholeId(start)) return start;

  const matches: string[] = [];
  for (const list of isId(start) ? lists : [])
    for await (const { id } of list) if (id.startsWith(start)) matches.push(id);
  if (matches.length > 1) throw new CliError(`Several ${noun}s start with ${start}: ${matches.join(', ')}.`);
  if (!matches[0]) throw new CliError(`There is no ${noun} ${typed}. \`holdfast ${noun}s\` lists them.`);
  return matches[0];
}
