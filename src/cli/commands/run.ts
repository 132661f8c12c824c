// `holdfast run`, `attach` and `sessions`. The first two return the exit code.

import type { Client } from '../../client/client.ts';
import { CliError, UsageError } from '../errors.ts';
import { type Flags, type Install, openInstall } from '../install.ts';
import { connect } from '../service/connect.ts';
import { handOver, watch } from '../terminal/one-shot.ts';
import { openerFor } from '../terminal/opener.ts';
import type { RunOptions, ViewOptions } from '../terminal/options.ts';
import { note } from '../terminal/print-work.ts';
import { readPrompt } from '../terminal/prompt.ts';
import {
  findSession,
  isId,
  isUnderWay,
  latestOwnSession,
  listSessions,
  sessionTable,
  shortId,
} from '../terminal/sessions.ts';
import type { Listing } from './listing.ts';

const loadScreen = () => import('../terminal/screen/app.ts');

function canTalk({ json }: ViewOptions): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb' && !json;
}

export async function run(flags: Flags, words: string[], options: RunOptions): Promise<number> {
  // In `holdfast -c "Go on"`, what follows the flag is the prompt.
  const given = typeof options.continue === 'string' ? options.continue : undefined;
  const earlierId = given && isId(given) ? given : undefined;
  const prompt = await readPrompt(given && !earlierId ? [given, ...words] : words, options.promptFile);
  if (!prompt && (options.detach || !canTalk(options))) {
    throw new UsageError('Give a prompt: as an argument, through a pipe or with --prompt-file.');
  }

  const install = openInstall(flags, { quiet: true });
  await using connection = await connect(install);
  const { client } = connection;
  const opener = await openerFor(client, install, options);
  const earlier = earlierId && (await findSession(client, earlierId));

  if (!prompt) {
    const { talk } = await loadScreen();
    const first = earlier ? await opener.resume(earlier) : options.continue ? undefined : await opener.begin();
    return await talk({ client, home: install.home, opener, ...options }, first);
  }

  const { id, notice } = await (options.continue
    ? opener.resume(earlier || (await latestOwnSession(client)))
    : opener.begin());
  if (notice) note(notice);
  return await handOver(client, id, prompt, options);
}

export async function attach(install: Install, typed: string | undefined, options: ViewOptions): Promise<number> {
  await using connection = await connect(install);
  const { client } = connection;

  // With nothing under way, the latest is probably the one that has finished since its terminal left.
  const recent = typed ? [] : await listSessions(client, { limit: 200 });
  const underWay = recent.filter(isUnderWay);
  if (!typed && recent.length === 0) throw new CliError('There is no conversation yet.');
  const id = typed
    ? await findSession(client, typed)
    : underWay.length > 1
      ? undefined
      : (underWay[0] ?? recent[0])?.id;

  if (canTalk(options)) {
    const opener = await openerFor(client, install, {});
    const { talk } = await loadScreen();
    return await talk({ client, home: install.home, opener, ...options }, id ? { id } : undefined);
  }
  if (!id) throw new UsageError(`Say which task to attach to: ${underWay.map(({ id }) => shortId(id)).join(', ')}.`);
  return await watch(client, id, options);
}

export async function sessions(client: Client, search: string | undefined, { limit, json }: Listing) {
  const found = await listSessions(client, { search, limit });
  if (json) return found;
  return found.length > 0 ? sessionTable(found, process.stdout.columns) : 'No conversation was found.';
}
