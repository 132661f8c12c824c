/** permissions.yaml, kept current. Whatever goes wrong with it, the last good rules hold. */
import { join } from 'node:path';
import { z } from 'zod';
import { versionOf } from '../../config/file-version.ts';
import { SettingsError } from '../../config/load.ts';
import { readBytes, textOrNothing, toRoughUtf8 } from '../../config/text-file.ts';
import { parseYaml } from '../../config/yaml.ts';
import { Permissions } from '../../contracts/access.ts';
import type { Logger } from '../../contracts/logger.ts';
import { Problem } from '../../contracts/problem.ts';

const NAME = 'permissions.yaml';

const RuleFile = Permissions.extend({ profiles: z.record(z.string(), Permissions).optional() });
type RuleFile = z.infer<typeof RuleFile>;

/** No `content` means that the file is missing or blank. A problem names no folder, as /health shows it to anyone. */
type Reading = { content?: RuleFile } | { problem: string };

/** Throws if the file cannot be used now. What it returns looks for a change at each call. */
export function watchRuleFile(home: string, log: Logger): () => { content: RuleFile; problem?: string } {
  const path = join(home, NAME);
  let seen = versionOf(path);
  const first = read(path);
  if ('problem' in first) throw new SettingsError([join(home, '/') + first.problem]);
  let content = first.content ?? {};
  let problem: string | undefined;

  return () => {
    const version = versionOf(path);
    if (version === seen) return { content, problem };
    seen = version;

    const reading = read(path);
    problem = undefined;
    if ('problem' in reading) problem = reading.problem;
    else if (reading.content) content = reading.content;
    // An editor that is saving leaves the file so for a moment.
    else if (Object.keys(content).length > 0)
      problem = `${NAME} is gone or blank. To lift its rules, write "rules: []".`;

    if (problem) {
      problem += ' The rules from before still hold.';
      log.error(problem);
    }
    return { content, problem };
  };
}

function read(path: string): Reading {
  let text: string;
  try {
    text = textOrNothing(NAME, () => toRoughUtf8(readBytes(path)));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { problem: error.message };
  }
  if (!text) return {};

  const parsed = parseYaml(text, NAME);
  if ('problem' in parsed) return parsed;
  if (parsed.root === null) return {};

  const { data, error } = RuleFile.safeParse(parsed.root, { error: () => 'Write "name: value" entries here.' });
  // A misspelt key also makes the right one go missing, and is the better clue.
  const stray = error?.issues.find((issue) => issue.code === 'unrecognized_keys');
  if (stray) {
    const line = parsed.lineOf([...stray.path, ...stray.keys.slice(0, 1)]);
    return { problem: `${NAME}, line ${line}: This key does not belong here. Use ${keysAt(stray.path)}.` };
  }
  const [issue] = error?.issues ?? [];
  return issue ? { problem: `${NAME}, line ${parsed.lineOf(issue.path)}: ${issue.message}` } : { content: data };
}

function keysAt(path: PropertyKey[]): string {
  if (path.length === 0) return 'mode, rules or profiles';
  return typeof path.at(-1) === 'number' ? 'action, tool, command, path or host' : 'mode or rules';
}
