/** What every place that holds settings has in common. */
import { Problem } from '../contracts/problem.ts';
import type { Fault } from './fault.ts';
import { assureSize, readBytes, textOrNothing, toRoughUtf8 } from './text-file.ts';

/** One value as somebody wrote it. */
export interface Assignment {
  /** The variable's name, as in `TELEGRAM_TOKEN` or `AGENT_MODEL_ROUTES__0__ID`. */
  name: string;
  value: unknown;
  /** Where it was set, to follow the name in a message: "in /srv/.env, line 3". */
  where: string;
}

/** What one file holds. No problem quotes anything from the file. */
export interface Source {
  assignments: Assignment[];
  problems: Fault[];
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** Reads a settings file with `parse`, or a `draft` of it. A file that is not there sets nothing. */
export function readSource(path: string, parse: (text: string) => Source, draft?: Uint8Array): Source {
  let text: string;
  try {
    text = textOrNothing(path, () => {
      if (draft) assureSize(draft.length);
      return toRoughUtf8(draft ?? readBytes(path));
    });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { assignments: [], problems: [{ text: error.message }] };
  }
  if (!text) return { assignments: [], problems: [] };
  const { assignments, problems } = parse(text);
  return { assignments, problems: [...problems, ...assignments.flatMap(editorDamage)] };
}

/** A key in any letter case, with dashes or dots between its words, as a variable's name. */
export function variableName(key: string): string {
  return key
    .trim()
    .toUpperCase()
    .replace(/[-.\s]/g, '_');
}

/** Harm that an editor does unseen, and that would otherwise pass as part of a key or a name. */
const DAMAGES: [sign: RegExp, fix: string][] = [
  [/\uFFFD/, 'The value is not UTF-8. Save the file as UTF-8.'],
  [/^[“”„‘’«]|[“”’»]$/, 'Replace the curly quotes with straight ones (").'],
  [/[\u200B\u2060\uFEFF]/, 'The value has an invisible character. Retype it.'],
];

function editorDamage({ name, value, where }: Assignment): Fault[] {
  const text = DAMAGES.find(([sign]) => sign.test(String(value)))?.[1];
  return text ? [{ setting: name, where, text }] : [];
}
