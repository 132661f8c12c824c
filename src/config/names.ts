/** Which variables are settings, and what to tell the user about those that are not. */
import { closest, distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { type FieldFacts, factsOf } from './fields.ts';
import { OXIDE_NAMES, OXIDE_PREFIXES, ourName, RENAMED } from './oxide-names.ts';
import { fields } from './settings.ts';
import type { Assignment } from './source.ts';

const INDEX = /__\d{1,9}__/;
/** Each is compared with every real name. */
const MAX_STRAYS = 100;

/** Names that no other program is likely to use, so a near miss in the environment was meant for us. */
const DISTINCTIVE = /^(HOLDFAST|OXIDE|TELEGRAM|AGENT_MODEL|SUB_AGENT|OPENAI_BASE_PROVIDERS|SANDBOX)_/;

/** The variables of a part of the schema. A family gives one for each member, as `FAMILY__N__MEMBER`. */
export function variablesOf(shape: z.ZodRawShape): [name: string, facts: FieldFacts][] {
  return Object.entries(shape).flatMap(([name, field]): [string, FieldFacts][] => {
    const facts = factsOf(field);
    if (!facts.members) return [[name, facts]];
    return variablesOf(facts.members).map(([member, memberFacts]) => [`${name}__N__${member}`, memberFacts]);
  });
}

const VARIABLES = new Map(variablesOf(fields));

/** The facts of the setting that a variable sets, if it sets one. */
export function settingNamed(name: string): FieldFacts | undefined {
  return name.includes('__N__') ? undefined : VARIABLES.get(name.replace(INDEX, '__N__'));
}

export interface Stray {
  warning: string;
  /** The setting that was likely meant. */
  meant?: string;
}

/** Warnings for the variables in files that set nothing: one for each stray, and one for all of Oxide Agent's. */
export function strayInFiles(assignments: Assignment[]): Stray[] {
  const unknown = assignments.filter(({ name }) => !settingNamed(name));
  const warnings = unknown
    .filter(({ name }) => !isOxideName(name))
    .slice(0, MAX_STRAYS)
    .map(describeStray);
  const unused = new Set(unknown.map(({ name }) => name).filter(isOxideName));
  if (unused.size > 0)
    warnings.push({ warning: `Oxide Agent settings that have no effect here: ${[...unused].join(', ')}.` });
  return warnings;
}

/** Warnings for the environment, which other programs share: only near misses of names that are clearly ours. */
export function strayInEnvironment(assignments: Assignment[]): Stray[] {
  const distinctive = [...VARIABLES.keys(), ...RENAMED.keys()].filter((name) => DISTINCTIVE.test(name));
  const isMeantForUs = ({ name }: Assignment) => {
    if (settingNamed(name) || isOxideName(name)) return false;
    const typed = name.toUpperCase();
    const [family = ''] = typed.split(INDEX);
    if (family !== typed && family in fields) return true;
    const pattern = typed.replace(/_\d+_/, '_N_');
    return distinctive.some((ours) => Math.abs(ours.length - pattern.length) <= 2 && distance(ours, pattern) <= 2);
  };
  return assignments.filter(isMeantForUs).map(describeStray);
}

function describeStray({ name, where }: Assignment): Stray {
  const meant = meantBy(name);
  return { warning: `${name} ${where} is not a setting. ${adviceOn(meant)}`, meant };
}

export const adviceOnStray = (name: string) => adviceOn(meantBy(name));

function adviceOn(meant: string | undefined): string {
  return meant ? `Did you mean ${meant}?` : 'See docs/settings.md.';
}

function meantBy(name: string): string | undefined {
  const typed = name.toUpperCase();
  const guess = nearest(typed, [...VARIABLES.keys(), ...OXIDE_NAMES]);
  return distance(typed, guess) <= Math.max(typed.length, guess.length) / 3 ? ourName(guess) : undefined;
}

function nearest(typed: string, names: string[]): string {
  const index = /\d+/.exec(typed)?.[0] ?? '1';
  const candidates = names.map((name) => name.replace('__N__', `__${index}__`));
  return closest(typed, candidates);
}

function isOxideName(name: string): boolean {
  return OXIDE_NAMES.includes(name) || OXIDE_PREFIXES.some((prefix) => name.startsWith(prefix));
}
