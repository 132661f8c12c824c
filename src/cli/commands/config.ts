// `holdfast config`: the home's own files, whether or not a service runs.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { MASK } from '../../config/fields.ts';
import { inspectSettings, loadSettings } from '../../config/load.ts';
import { adviceOnStray, settingNamed } from '../../config/names.ts';
import { ourName } from '../../config/oxide-names.ts';
import { saveSettings } from '../../config/save.ts';
import { listSettings, needsRestart } from '../../ops/settings-list.ts';
import { checkChanges } from '../../settings-check/index.ts';
import { CliError } from '../errors.ts';
import { type Flags, openInstall, sourcesOf } from '../install.ts';
import { openQuestions } from '../questions.ts';
import { surroundingsIn } from '../service/surroundings.ts';
import { inert } from '../terminal-text.ts';

export function showConfig(flags: Flags, search: string, { all, json }: { all?: boolean; json?: boolean }) {
  const sources = sourcesOf(flags);
  const { settings, warnings } = loadSettings(sources);
  const { chosen, home } = inspectSettings(sources);
  for (const warning of warnings) console.error(inert(warning));

  const sections = listSettings({ ...sources, home }, settings, settings).sections.map(({ title, settings }) => {
    const rows = settings
      .filter(({ name }) => name.includes(ourName(search.toUpperCase())))
      // The next free entry of a numbered family has defaults, but is no setting yet.
      .filter(
        ({ origin, entry, default: fallback }) => origin || (!entry && (search || (all && fallback !== undefined))),
      )
      .map(({ name, value, secret, default: fallback }) => {
        const where = chosen.get(name)?.where;
        const source = where ? `set ${where}` : fallback === undefined ? 'not set' : 'default';
        return { name, value: secret && where ? MASK : (value ?? fallback ?? null), source };
      });
    return { title, rows };
  });
  const filled = sections.filter(({ rows }) => rows.length > 0);
  if (json) return filled.flatMap(({ rows }) => rows);
  if (filled.length === 0 && !search) return 'Nothing is set. holdfast config show --all prints the defaults.';
  if (filled.length === 0) throw new CliError(`No setting has ${search} in its name.`);
  const blocks = filled.map(({ title, rows }) =>
    [`# ${title}`, ...rows.map(({ name, value, source }) => `${name}=${value ?? ''}  (${source})`)].join('\n'),
  );
  return blocks.join('\n\n');
}

/** A secret that is asked for stays out of the shell's history. */
async function askForValue(name: string, secret: boolean | undefined): Promise<string> {
  using questions = openQuestions();
  const value = await questions.ask(secret ? `${name} (not shown)` : name, { secret });
  if (!value) throw new CliError(`Nothing was changed. To remove a setting: holdfast config unset ${name}`);
  return value;
}

/** Null unsets. It also mends files that Holdfast cannot start with. */
export async function setConfig(flags: Flags, typed: string, given: string | null | undefined): Promise<string> {
  const [, start = '', joined] = /^([^=]*)(?:=(.*))?$/s.exec(typed) ?? [];
  const name = ourName(start.toUpperCase());
  const setting = settingNamed(name);
  if (!setting) throw new CliError(inert(`${name} is not a setting. ${adviceOnStray(name)}`));
  const value = given === undefined ? (joined ?? (await askForValue(name, setting.secret))) : given;

  const sources = sourcesOf(flags);
  const { home } = inspectSettings(sources);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const changes = { [name]: value };
  await using stack = new AsyncDisposableStack();
  const around = surroundingsIn(home, async () => {
    const { borrowDatabase } = await import('../service/database.ts');
    return borrowDatabase(openInstall({ ...flags, LOG_LEVEL: 'silent' }), 'config', stack);
  });
  const unfinished = await checkChanges({ ...sources, home }, changes, around, { oneByOne: true });
  saveSettings({ ...sources, home }, changes);
  for (const fault of unfinished) console.error(inert(`Still to do: ${fault}`));
  const done = `${value?.trim() ? 'Set' : 'Unset'} ${name} in ${join(home, '.env')}.`;
  return needsRestart(name) ? `${done} A running service takes it up at its next start.` : done;
}

export const unsetConfig = (flags: Flags, name: string) => setConfig(flags, name, null);

export function configPath(flags: Flags): string {
  return join(inspectSettings(sourcesOf(flags)).home, '.env');
}
