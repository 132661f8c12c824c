/** A model retypes a name with a plain space, in another case or in another Unicode form. This finds what it meant. */
import { distance } from 'fastest-levenshtein';
import type { Workspace } from './sandbox.ts';

const PATIENCE_MS = 3000;
const MAX_LISTING_BYTES = 2 ** 20;
const MAX_TYPOS = 2;
const MIN_CHARS_FOR_A_TYPO = 5;

/** Lists what is as deep as the path, below the last of its folders that exists. */
const LIST = `start=\${1%/*} depth=1
  while [ ! -d "$start" ]; do start=\${start%/*} depth=$((depth + 1)); done
  exec find "$start/" -mindepth $depth -maxdepth $depth -print0`;

const folded = (path: string) =>
  path
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Cf}/gu, '')
    .replace(/[\s_]+/g, ' ')
    .replace(/\p{Pd}/gu, '-')
    .replace(/[‘’]/g, "'");

/** As JSON, with an escape for each character that a model would not know from its plain twin. */
function spelledOut(path: string): string {
  const escaped = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(path).replace(/(?! )[\p{Z}\p{Cf}]|[\u0300-\u036f]|\u3099|\u309a/gu, escaped);
}

/** A sentence that starts with a space, or nothing. `missing` is as `workspacePath` gives it. */
export async function nearMatchOf(missing: string, inspect: Workspace['inspect']): Promise<string> {
  const options = { signal: AbortSignal.timeout(PATIENCE_MS), maxBytes: MAX_LISTING_BYTES };
  const listing = await inspect(['sh', '-c', LIST, 'sh', missing], options).catch(() => undefined);
  const sought = folded(missing);
  const allowed = Math.min(MAX_TYPOS, Math.floor((missing.split('/').at(-1)?.length ?? 0) / MIN_CHARS_FOR_A_TYPO));
  const [nearest] = (listing?.bytes.toString().split('\0') ?? [])
    .map((path) => ({ path, typos: distance(sought, folded(path)) }))
    .filter(({ path, typos }) => path !== missing && typos <= allowed)
    .sort((one, other) => one.typos - other.typos);
  return nearest ? ` Did you mean ${spelledOut(nearest.path.slice('./'.length))}?` : '';
}
