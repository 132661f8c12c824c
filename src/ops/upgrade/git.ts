import { Problem } from '../../contracts/problem.ts';
import { runProgram } from '../programs.ts';
import type { Source } from './source.ts';

const PATIENCE_MS = 120_000;

/** A clone follows its branch's upstream, and only ever forwards. */
export function gitSource(folder: string): Source {
  const env = { ...process.env, GIT_TERMINAL_PROMPT: '0' };
  const git = (...args: string[]) => runProgram('git', args, { cwd: folder, env, timeout: PATIENCE_MS });

  async function versionAt(commit: string): Promise<string> {
    const { version } = JSON.parse(await git('show', `${commit}:package.json`));
    return `${version}+${(await git('rev-parse', commit)).slice(0, 7)}`;
  }

  async function prepare(target: string) {
    if (await git('status', '--porcelain', '--untracked-files=no')) {
      throw new Problem(`${folder} has changes that are not committed. Commit or stash them first.`);
    }
    if (await git('rev-list', '-1', `${target}..HEAD`)) {
      throw new Problem(`${folder} has commits that its upstream lacks. Merge the two yourself.`);
    }
    const previous = await git('rev-parse', 'HEAD');
    return {
      switchTo: async () => void (await git('merge', '--ff-only', target)),
      goBack: async () => void (await git('reset', '--keep', previous)),
    };
  }

  return {
    installed: () => versionAt('HEAD'),
    async newer() {
      await git('rev-parse', '@{upstream}').catch(() => {
        throw new Problem(
          `${folder} is on no branch with an upstream. Check one out, such as with \`git switch main\`.`,
        );
      });
      await git('fetch', '--quiet');
      const target = await git('rev-parse', '@{upstream}');
      if (!(await git('rev-list', '-1', `HEAD..${target}`))) return undefined;
      return { version: await versionAt(target), fetch: () => prepare(target) };
    },
  };
}
