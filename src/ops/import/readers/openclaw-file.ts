// openclaw.json. The schema names what has a counterpart here, so whatever it drops has none.

import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import JSON5 from 'json5';
import { z } from 'zod';
import { fitTo } from '../../../config/json-file.ts';
import { MAX_NESTING, TOO_DEEP } from '../../../config/nesting.ts';
import { readBytes, textOrNothing, toUtf8 } from '../../../config/text-file.ts';
import { Problem } from '../../../contracts/problem.ts';
import { isFields } from '../../../text/json.ts';
import { droppedKeys } from '../leftovers.ts';

export const OPENCLAW_FILES = ['openclaw.json', 'clawdbot.json'];
const MAX_BYTES = 5_000_000;
const MAX_INCLUDES = 100;

const Text = z.string().optional();
const Texts = z.array(z.string()).optional();
const Flag = z.boolean().optional();
const Word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const each = <Schema extends z.ZodType>(schema: Schema) => z.record(z.string(), schema).default({});
const table = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional();

/** A reference to a secret becomes `${NAME}`. Only one into the environment can be filled in. */
export const Secret = z.union([
  Word,
  z
    .object({ source: z.string(), id: z.string() })
    .transform(
      ({ source, id }) => `\${${source === 'env' ? id : `${source}_${id}`.replace(/\W+/g, '_').toUpperCase()}}`,
    ),
]);
const Secrets = z.record(z.string(), Secret).optional();

const Choice = z.union([
  z.string().transform((primary) => ({ primary, fallbacks: undefined })),
  z.object({ primary: Text, fallbacks: Texts }),
]);
const agent = { workspace: Text, model: Choice.optional(), default: Flag };

const Account = z.object({
  enabled: Flag,
  botToken: Secret.optional(),
  token: Secret.optional(),
  tokenFile: Text,
  appToken: Secret.optional(),
  apiRoot: Text,
  dmPolicy: Text,
  allowFrom: z.array(Word).optional(),
  dm: table({ policy: Text, allowFrom: z.array(Word).optional() }),
});
const Channel = Account.extend({ accounts: each(Account) }).optional();

const Config = z.object({
  env: z
    .object({ vars: each(Word) })
    .catchall(z.unknown())
    .optional(),
  agents: table({
    defaults: table({ ...agent, userTimezone: Text, models: each(z.object({ alias: Text })) }),
    entries: each(z.object(agent)),
    list: z.array(z.object({ ...agent, id: z.string() })).default([]),
  }),
  models: table({
    providers: each(
      z.object({
        baseUrl: Text,
        apiKey: Secret.optional(),
        api: Text,
        models: z.array(z.object({ id: z.string(), contextWindow: z.number().optional() })).default([]),
      }),
    ),
  }),
  channels: table({ telegram: Channel, discord: Channel, slack: Channel }),
  mcp: table({
    servers: each(
      z.object({
        command: Text,
        args: z.array(Word).optional(),
        env: Secrets,
        cwd: Text,
        url: Text,
        headers: Secrets,
        transport: Text,
        auth: Text,
        enabled: Flag,
        requestTimeoutMs: z.number().optional(),
        toolFilter: table({ include: Texts, exclude: Texts }),
      }),
    ),
  }),
  skills: table({ entries: each(z.object({ enabled: Flag })), load: table({ extraDirs: Texts }) }),
});
export type OpenClawConfig = z.infer<typeof Config>;

export function readOpenClawFile(folder: string) {
  const name = OPENCLAW_FILES.find((it) => existsSync(join(folder, it))) ?? '';
  const { written, paths } = withIncludes(join(folder, name));
  const config = fitTo(Config, written, name);
  return { name, paths, config, unknown: droppedKeys(written, config) };
}

function parse(path: string): unknown {
  const name = basename(path);
  const text = textOrNothing(name, () => toUtf8(readBytes(path, MAX_BYTES)));
  if (!text.trim()) throw new Problem(`${path} is missing or empty.`);
  try {
    return JSON5.parse(text);
  } catch (error) {
    if (!(error instanceof SyntaxError && 'lineNumber' in error)) throw error;
    throw new Problem(`${name}, line ${error.lineNumber}: This is not valid JSON5.`);
  }
}

function merged(earlier: unknown, later: unknown): unknown {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...earlier, ...later];
  if (!isFields(earlier) || !isFields(later)) return later;
  return {
    ...earlier,
    ...Object.fromEntries(Object.entries(later).map(([key, it]) => [key, merged(earlier[key], it)])),
  };
}

/** A key `$include` stands for the files that it names, under what is written beside it. */
function withIncludes(first: string) {
  const read = [first];
  function expand(value: unknown, path: string, depth: number): unknown {
    if (depth > MAX_NESTING || read.length > MAX_INCLUDES) throw new Problem(`${basename(path)}: This ${TOO_DEEP}.`);
    if (Array.isArray(value)) return value.map((it) => expand(it, path, depth + 1));
    if (!isFields(value)) return value;

    const { $include = [], ...rest } = value;
    const paths = [$include].flat().map((it) => resolve(dirname(path), String(it)));
    read.push(...paths);
    const parts = paths.map((it) => expand(parse(it), it, depth + 1));
    const own = Object.entries(rest).map(([key, it]) => [key, expand(it, path, depth + 1)]);
    return (own.length > 0 ? [...parts, Object.fromEntries(own)] : parts).reduce(merged, {});
  }
  return { written: expand(parse(first), first, 0), paths: read };
}
