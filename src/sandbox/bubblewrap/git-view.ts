/** Keeps commands from planting what git would run on the host. What is missing is made, to have something to mount. */
import { hash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { UsersWorld } from '../../contracts/projects.ts';
import { replaceFile } from '../../system/files.ts';
import type { Folders } from '../backend.ts';
import { textIfPresent } from '../errno.ts';
import type { Owner } from '../job-record.ts';
import type { Repository } from '../projects/repository.ts';
import { bind, factsOf, make } from './mount-points.ts';

export const GIT_SETTINGS = '/etc/gitconfig';
const GIT_EXCLUDES = '/etc/gitignore';

/** A token in a remote's address, or in a header as CI's checkouts leave it. */
const CREDENTIALS = /(?<=https?:\/\/)[^/@\s]+@|^\s*extraheader\s*=.*/gim;

/** A file with this text, out of the reach of commands. */
function fileWith(text: string, { state }: Folders): string {
  const file = join(state, `git-${hash('sha256', text).slice(0, 16)}`);
  if (!existsSync(file)) replaceFile(file, text);
  chmodSync(file, 0o644);
  return file;
}

/** `hidden` are relative to the top of the repository. Git would fail to add them, and so to add anything. */
export function gitSettings(user: UsersWorld['git'] | undefined, hidden: string[], folders: Folders): string[] {
  const who = Object.entries(user ?? {}).map(([key, value]) => `${key} = "${value.replace(/["\\]/g, '\\$&')}"\n`);
  // A switch to a remote's branch would note its upstream in the read-only configuration, and fail halfway.
  const own = `[core]\nexcludesFile = ${GIT_EXCLUDES}\n[branch]\nautoSetupMerge = false\n`;
  const settings = `[user]\n${who.join('')}${own}`;
  const excludes = hidden.map((file) => `/${file.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}\n`).join('');
  return [
    ...bind('--ro-bind', fileWith(settings, folders), GIT_SETTINGS),
    ...bind('--ro-bind', fileWith(excludes, folders), GIT_EXCLUDES),
  ];
}

/** The repositories of submodules, at any depth. A submodule's name may have slashes. */
function repositoriesIn(folder: string): string[] {
  if (!factsOf(folder)?.isDirectory()) return [];
  if (factsOf(join(folder, 'HEAD'))?.isFile()) return [folder, ...repositoriesIn(join(folder, 'modules'))];
  return readdirSync(folder).flatMap((name) => repositoriesIn(join(folder, name)));
}

function coverCredentials(file: string, at: string, folders: Folders): string[] {
  const text = (factsOf(file)?.isFile() && textIfPresent(file)) || '';
  const harmless = text.replace(CREDENTIALS, '');
  return harmless === text ? [] : bind('--ro-bind', fileWith(harmless, folders), at);
}

function guard(git: string, at: string, folders: Folders, owner: Owner | undefined): string[] {
  make(join(git, 'config'), owner, '');
  // Each linked worktree has a file that can redirect git. And being out of sight, all of them would be pruned.
  const guardedFolders = ['hooks', 'modules', 'worktrees'];
  for (const name of guardedFolders) make(join(git, name), owner);
  const configs = ['config'];
  if (/^\s*worktreeConfig\b/im.test(textIfPresent(join(git, 'config')) ?? '')) {
    make(join(git, 'config.worktree'), owner, '');
    configs.push('config.worktree');
  }

  const guarded = [...guardedFolders, ...configs];
  // As a mount point, the repository cannot be renamed and replaced.
  const mounts = guarded.some((name) => factsOf(join(git, name))?.isSymbolicLink())
    ? bind('--ro-bind', git, at)
    : [...bind('--bind', git, at), ...guarded.flatMap((name) => bind('--ro-bind', join(git, name), join(at, name)))];
  const ofSubmodules = repositoriesIn(join(git, 'modules')).map((folder) => relative(git, join(folder, 'config')));
  const covers = [...configs, ...ofSubmodules].map((name) =>
    coverCredentials(join(git, name), join(at, name), folders),
  );
  return [...mounts, ...covers.flat()];
}

/** For the `.git` of a folder that commands may write in, and see `at` that path. */
export function guardGitIn(folder: string, at: string, folders: Folders, owner: Owner | undefined): string[] {
  const [git, seenAt] = [join(folder, '.git'), join(at, '.git')];
  make(git, owner);
  const isRepository = statSync(git).isDirectory() && readdirSync(git).length > 0;
  return isRepository ? guard(git, seenAt, folders, owner) : bind('--ro-bind', git, seenAt);
}

export function guardRepository({ common, own }: Repository, folders: Folders, owner: Owner | undefined): string[] {
  const shared = guard(common, common, folders, owner);
  if (own === common) return shared;
  make(join(own, 'config.worktree'), owner, '');
  const pointers = ['commondir', 'gitdir', 'config.worktree'].map((name) => join(own, name));
  if (pointers.some((file) => !factsOf(file)?.isFile())) return shared;
  return [...shared, ...bind('--bind', own), ...pointers.flatMap((file) => bind('--ro-bind', file))];
}
