/** Keeps commands from planting what git would run on the host. What is missing is made, to have something to mount. */
import { hash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { UsersWorld } from '../../contracts/projects.ts';
import { replaceFile } from '../../system/files.ts';
import type { Folders } from '../backend.ts';
import { textIfReadable, unless } from '../errno.ts';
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

function entriesOf(folder: string): string[] {
  const names = factsOf(folder)?.isDirectory() ? unless(['EACCES'], () => readdirSync(folder)) : undefined;
  return names?.map((name) => join(folder, name)) ?? [];
}

/** A submodule's name may have slashes. */
function submodulesIn(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => (factsOf(join(entry, 'HEAD')) ? [entry] : submodulesIn(entry)));
}

const hasWorktreeConfig = (git: string) => /^\s*worktreeConfig\b/im.test(textIfReadable(join(git, 'config')) ?? '');

/** With those of its worktrees and submodules. All are read-only to commands, so none can be swapped for a link. */
function configurationsOf(git: string): string[] {
  const worktrees = [git, ...entriesOf(join(git, 'worktrees'))];
  return [
    join(git, 'config'),
    ...(hasWorktreeConfig(git) ? worktrees.map((folder) => join(folder, 'config.worktree')) : []),
    ...worktrees.flatMap((folder) => submodulesIn(join(folder, 'modules'))).flatMap(configurationsOf),
  ];
}

function coverCredentials(git: string, at: string, folders: Folders): string[] {
  return configurationsOf(git).flatMap((file) => {
    const text = (factsOf(file)?.isFile() && textIfReadable(file)) || '';
    const harmless = text.replace(CREDENTIALS, '');
    return harmless === text ? [] : bind('--ro-bind', fileWith(harmless, folders), join(at, relative(git, file)));
  });
}

function guard(git: string, at: string, owner: Owner | undefined): string[] {
  make(join(git, 'hooks'), owner);
  make(join(git, 'config'), owner, '');
  // Each linked worktree has a file that can redirect git. And being out of sight, all of them would be pruned.
  make(join(git, 'worktrees'), owner);
  const guarded = ['hooks', 'config', 'worktrees'];
  // Where Holdfast cannot make it, commands cannot either.
  unless(['EACCES', 'EROFS'], () => make(join(git, 'modules'), owner));
  if (factsOf(join(git, 'modules'))) guarded.push('modules');
  if (hasWorktreeConfig(git)) {
    make(join(git, 'config.worktree'), owner, '');
    guarded.push('config.worktree');
  }
  if (guarded.some((name) => factsOf(join(git, name))?.isSymbolicLink())) return bind('--ro-bind', git, at);

  // As a mount point, the repository cannot be renamed and replaced.
  return [...bind('--bind', git, at), ...guarded.flatMap((name) => bind('--ro-bind', join(git, name), join(at, name)))];
}

/** Opens a linked worktree's own folder, which `guard` has closed with those of all others. */
function openWorktree(own: string, owner: Owner | undefined): string[] {
  const modules = join(own, 'modules');
  make(modules, owner);
  make(join(own, 'config.worktree'), owner, '');
  const pointers = ['commondir', 'gitdir', 'config.worktree'].map((name) => join(own, name));
  if (!factsOf(modules)?.isDirectory() || pointers.some((file) => !factsOf(file)?.isFile())) return [];
  return [...bind('--bind', own), ...[modules, ...pointers].flatMap((path) => bind('--ro-bind', path))];
}

/** For the `.git` of a folder that commands may write in, and see `at` that path. */
export function guardGitIn(folder: string, at: string, folders: Folders, owner: Owner | undefined): string[] {
  const [git, seenAt] = [join(folder, '.git'), join(at, '.git')];
  make(git, owner);
  const isRepository = statSync(git).isDirectory() && readdirSync(git).length > 0;
  if (!isRepository) return bind('--ro-bind', git, seenAt);
  return [...guard(git, seenAt, owner), ...coverCredentials(git, seenAt, folders)];
}

export function guardRepository({ common, own }: Repository, folders: Folders, owner: Owner | undefined): string[] {
  return [
    ...guard(common, common, owner),
    ...(own === common ? [] : openWorktree(own, owner)),
    ...coverCredentials(common, common, folders),
  ];
}
