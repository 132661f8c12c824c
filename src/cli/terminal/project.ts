// Working on the current folder. Every command loads this file, so it imports next to nothing.

import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Client } from '../../client/client.ts';
import type { SandboxTerms } from '../../contracts/projects.ts';
import { repeatable } from '../options/actions.ts';

/** What `holdfast init` and /init ask for. */
export const INIT_PROMPT = `Write AGENTS.md at the top of this project, as a guide for an agent that is new to it.
First read the README, the build and CI files, any other rules files, and enough of the code to be sure.
Say what the project is, how it is laid out, the exact commands that build, test and lint it, and the conventions that \
a newcomer would get wrong. Put in only what you have seen here, in under 100 lines.
If AGENTS.md exists, keep what still holds and mend the rest. Change no other file.`;

export interface ProjectOptions {
  /** False with --no-project. */
  project?: boolean;
  sandboxRead?: string[];
  sandboxWrite?: string[];
  sandboxOffline?: boolean;
  sandboxSecrets?: boolean;
}

export function addProjectOptions(command: Command): Command {
  return command
    .option('--no-project', 'work in an empty workspace, not in the current folder')
    .option('--sandbox-read <folder>', 'let commands read a further folder; repeatable', repeatable)
    .option('--sandbox-write <folder>', 'let commands change a further folder; repeatable', repeatable)
    .option('--sandbox-offline', 'cut commands off from the network')
    .option('--sandbox-secrets', "let the agent read the project's .env files and private keys");
}

/**
 * `sandbox` goes into the body of `POST /conversations`. If the current folder cannot be the workspace, `notice` tells
 * the user why. A flag that cannot be honoured throws.
 */
export async function openProject(
  client: Client,
  { project = true, sandboxRead = [], sandboxWrite = [], sandboxOffline, sandboxSecrets }: ProjectOptions,
): Promise<{ sandbox?: SandboxTerms; notice?: string }> {
  const { thisProject } = await import('./users-world.ts');
  return client.call('POST /sandbox/check', {
    body: {
      ...(project && { ...thisProject(), showsSecrets: sandboxSecrets }),
      read: sandboxRead.map((folder) => resolve(folder)),
      write: sandboxWrite.map((folder) => resolve(folder)),
      offline: sandboxOffline,
    },
  });
}
