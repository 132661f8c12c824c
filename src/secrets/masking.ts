/** Keeps secrets out of whatever text leaves Holdfast: logs, tool results and error messages. */
import { readFileSync } from 'node:fs';
import { unescape as percentDecode } from 'node:querystring';
import type { z } from 'zod';
import { factsOf, MASK } from '../config/fields.ts';
import { fields, type Settings } from '../config/settings.ts';
import { plain } from '../text/markdown.ts';
import { remainsMasker, startOf } from './remains.ts';

export interface Secrets {
  /** Replaces every secret that is or has been known with `[secret]`, also what a cut has left of one. */
  mask(text: string): string;
  /** For text that is still being written. It also leaves off an end that may be the start of a secret. */
  maskUnfinished(text: string): string;
  /** Makes known a secret that is not a setting. */
  add(value: string): void;
}

/** Anything shorter turns up in ordinary text, as do the words that people give servers which need no secret. */
export const MIN_SECRET_LENGTH = 8;
/** A line this long of a private key is a secret by itself. */
const KEY_LINE = /^[\w+/=]{40,}$/gm;
const STAND_INS = new Set(['postgres', 'password', 'holdfast', 'changeme', 'anything', 'placeholder']);

const PASSWORD_IN_URL = /^[a-z][\w+.-]*:\/\/(?:[^:/?#]*:(?<login>[^/?#]+)@)?(?:.*[?&]password=(?<query>[^&#]+))?/i;

/** `settings` is first called by the first `mask`, so it may itself depend on a logger that masks. */
export function createSecrets(settings: () => Settings): Secrets {
  const replacements = new Map<string, string>();
  let masker: Secrets['mask'] | undefined;
  let learnt: Settings | undefined;

  function replace(text: string, replacement: string) {
    if (replacements.has(text)) return;
    replacements.set(text, replacement);
    masker = undefined;
  }

  function add(value: string) {
    if (!isWorthMasking(value) || replacements.has(value)) return;
    for (const form of formsOf(value)) replace(form, MASK);
    if (value.includes('\n')) value.match(KEY_LINE)?.forEach(add);
  }

  /** Of an address only the password is secret. Where it stands, it is masked however short it is. */
  function addPasswordsIn(address: string) {
    const { login, query } = PASSWORD_IN_URL.exec(address)?.groups ?? {};
    if (login) replace(`:${login}@`, `:${MASK}@`);
    if (query) replace(`password=${query}`, `password=${MASK}`);
    for (const password of [login, query].filter((found) => found !== undefined)) {
      add(password);
      add(percentDecode(password));
    }
  }

  function learn(shape: z.ZodRawShape, values: Record<string, unknown>) {
    for (const [name, field] of Object.entries(shape)) {
      const { secret, members } = factsOf(field);
      const value = values[name];
      if (members && Array.isArray(value)) for (const entry of value) learn(members, entry);
      if (typeof value !== 'string') continue;
      addPasswordsIn(value);
      const isAddress = name.endsWith('_PROXY') || /^postgres(ql)?:\/\//.test(value);
      if (secret && !isAddress) add(value);
    }
  }

  function mask(text: string): string {
    const current = settings();
    if (current !== learnt) {
      learnt = current;
      learn(fields, current);
    }
    // A command may print one that another process gave it, and a file changes without the settings.
    for (const { FILE } of current.SECRETS) if (FILE) add(contentOf(FILE));
    if (replacements.size === 0) return text;
    masker ??= maskerFor(replacements);
    return masker(text);
  }

  function maskUnfinished(text: string): string {
    const masked = mask(text);
    return masked.slice(0, Math.min(masked.length, ...replacements.keys().map((secret) => startOf(secret, masked))));
  }

  return { mask, maskUnfinished, add };
}

/** For secrets that are masked in some texts alone. */
export function maskerOf(values: string[]): Secrets['mask'] {
  const forms = values.filter(isWorthMasking).flatMap(formsOf);
  return forms.length > 0 ? maskerFor(new Map(forms.map((form) => [form, MASK]))) : (text) => text;
}

export function isWorthMasking(value: string): boolean {
  return value.length >= MIN_SECRET_LENGTH && !STAND_INS.has(value.toLowerCase());
}

/** Empty for a file that cannot be read, which is reported to whoever uses the secret. */
function contentOf(file: string): string {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch {
    return '';
  }
}

/** For an address that may not be among the settings in force, or even well formed. */
export function withoutPassword(address: string): string {
  return address.replace(/(?<=:\/\/[^:/]*:).+(?=@)|(?<=[?&]password=)[^&#]+/gi, MASK);
}

/** A secret as it is, in a URL or a form, in Markdown, in JSON, and in JSON that a log line quotes. */
function formsOf(value: string): string[] {
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
  return [
    value,
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ '': value }).toString().slice(1),
    plain(value),
    inJson(value),
    inJson(value).replaceAll('/', '\\/'),
    inJson(inJson(value)),
  ];
}

/** Fields that hold a name or an id of ours. A secret that happens to spell one must not break it. */
const STRUCTURAL = /^(type|kind|purpose|state|status|activity|data|ticket|id|icon|shownAs|awaits)$|(Id|At)$/;

/** A copy of an event or a message, with all its text masked. In what `isForeign`, a key's name means nothing. */
export function maskWithin<Value>(value: Value, mask: Secrets['mask'], { isForeign = false } = {}): Value {
  return JSON.parse(JSON.stringify(value), (key, member) =>
    typeof member === 'string' && (isForeign || !STRUCTURAL.test(key)) ? mask(member) : member,
  );
}

function maskerFor(replacements: ReadonlyMap<string, string>): Secrets['mask'] {
  const secrets = [...replacements.keys()];
  const pattern = anyOf(secrets);
  // The others begin with text that is no secret, such as "password=".
  const maskRemains = remainsMasker(secrets.filter((secret) => replacements.get(secret) === MASK));
  return (text) => maskRemains(text.replace(pattern, (found) => replacements.get(found) ?? MASK));
}

/** Longest first, so that a secret which starts with another is masked whole. */
function anyOf(texts: string[]): RegExp {
  const longestFirst = texts.toSorted((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map((text) => RegExp.escape(text)).join('|'), 'g');
}
