import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { newHome } from '../../../tests/harness/servers.ts';
import { open, signal, use } from '../../../tests/sandbox/open.ts';
import { judge } from '../../access/permissions/judge.ts';
import { workspacePath } from '../workspace-path.ts';

const USER = { path: [], variables: {}, git: { name: 'Ada "A" L', email: 'ada@example.com' } };
const WHO = {
  GIT_AUTHOR_NAME: 'U',
  GIT_AUTHOR_EMAIL: 'u@example.com',
  GIT_COMMITTER_NAME: 'U',
  EMAIL: 'u@example.com',
};
const REPOSITORY = 'git init -q -b main; echo 1 >a; echo 1 >b; git add .; git commit -qm One';

/** A user's folders, in which `setUp` has run. */
function machine(setUp: string, files = {}, settings = {}) {
  const [home, root] = [newHome(), newHome()];
  for (const [name, content] of Object.entries({ 'shop/.keep': '', ...files })) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), content.replaceAll('$ROOT', root), { mode: 0o755 });
  }
  const onHost = (script: string, folder = 'shop') =>
    execFileSync('sh', ['-ec', script], { cwd: join(root, folder), env: { ...process.env, ...WHO }, encoding: 'utf8' });
  onHost(setUp);

  // One for all chats, as in a service. A second would tidy away the mount points that the first is about to use.
  const { sandbox } = open(home, settings, 'unused');
  const { projects } = sandbox;
  onTestFinished(() => sandbox.close());

  let chats = 0;
  function chatIn(folder = 'shop', terms = {}) {
    const [id, project] = [`chat-${chats++}`, join(root, folder)];
    projects.grant(id, { project, read: [], write: [], offline: true, user: USER, ...terms });
    const { run } = use(sandbox.workspace(id));
    const snapshots = projects.snapshotsOf(project);
    const runs = async (command: string) => (await run(command)).output;
    async function task(command: string) {
      const taskId = crypto.randomUUID();
      await snapshots.take(taskId, signal);
      expect(await runs(`set -e; { ${command}; } >/dev/null 2>/tmp/said || cat /tmp/said`)).toBe('');
      await snapshots.seal(taskId);
    }
    const undo = (order = {}) =>
      snapshots.undo({ paths: [], deleteNew: false, dryRun: false, overwrite: false, ...order });
    return { runs, task, undo, survey: () => projects.surveyOf(project).renew() };
  }
  return { root, onHost, chatIn };
}

describe("the user's own world", () => {
  test('commands have their path, their toolchains and the Python of the venv, and no credential beside those', async () => {
    const files = {
      '.cargo/bin/rustup':
        '#!/bin/sh\nmkdir -p "$RUSTUP_HOME/update-hashes" && cat "$RUSTUP_HOME/toolchains/stable/version"',
      '.rustup/update-hashes/stable': '',
      '.rustup/toolchains/stable/version': 'rust\n',
      '.pyenv/shims/tool': '#!/bin/sh\ncat $PYENV_ROOT/versions/3/name $ROOT/.pyenv/pyenv.d/*/*',
      '.pyenv/bin/pyenv': '',
      '.pyenv/pyenv.d/which/hook.bash': '',
      '.pyenv/pyenv.d/exec/pip-rehash.bash': 'cannot rehash\n',
      '.pyenv/versions/3/name': 'pyenv\n',
      'uv/3.12.4/bin/python3.12': '#!/bin/sh\ncat $ROOT/uv/3.12/lib/python3.12/os.py',
      'uv/3.12.4/lib/python3.12/os.py': 'uv\n',
      'shop/.venv/bin/pytest': '#!/bin/sh\n$ROOT/shop/.venv/bin/python',
      'node/lib/npm.sh': '#!/bin/sh\necho npm',
      ...Object.fromEntries(
        ['.cargo/credentials.toml', '.pyenv/versions/3/pip.conf', 'node/etc/npmrc', '.ssh/bin/python'].map((name) => [
          name,
          'SECRET',
        ]),
      ),
    };
    const { root, chatIn } = machine(
      `ln -s 3.12.4 ../uv/3.12; ln -s "$PWD/../uv/3.12/bin/python3.12" .venv/bin/python; ln -s rustup ../.cargo/bin/cargo
      mkdir -p ../node/bin lure/bin; ln -s ../lib/npm.sh ../node/bin/npm; ln -s ../../../.ssh/bin/python lure/bin; ln -s ../.ssh/bin bin`,
      files,
    );
    const path = ['.cargo/bin', '.pyenv/shims', 'node/bin', 'shop/bin'].map((name) => join(root, name));
    const { runs } = chatIn('shop', { user: { ...USER, path } });

    expect(
      await runs(`pwd; cargo; tool; npm; .venv/bin/pytest; touch /workspace/new; ls new; grep -Rsl SECRET ${root}`),
    ).toBe(`${root}/shop\nrust\npyenv\nnpm\nuv\nnew\n`);
  });

  test('git knows their name and no token, and chats in a project share a home', async () => {
    const { onHost, chatIn } = machine(`${REPOSITORY}; git remote add origin https://me:token@example.com/a`);
    expect(await chatIn().runs('git commit -q --allow-empty -m Two; git remote get-url origin; touch ~/mine')).toBe(
      'https://example.com/a\n',
    );
    expect(onHost('git log -1 --format="%an %ce"')).toBe('Ada "A" L ada@example.com\n');
    expect(await chatIn().runs('ls ~; echo $XDG_CACHE_HOME ~agent')).toBe('mine\n/agent/.cache /agent\n');
  });

  test.for([
    ['plain', ':'],
    ['with hooks that are a link', 'rm -r .git/hooks; mkdir hooks; ln -s ../hooks .git/hooks'],
    ['whose submodules were taken down', 'git submodule deinit -q -f --all'],
  ])('no configuration shows a token in a repository %s', async ([, finish]) => {
    const add = (name) =>
      `git -c protocol.file.allow=always submodule add -q ../${name} libs/${name}; git commit -qm Add`;
    const { onHost, chatIn } = machine(`
      (mkdir ../inner; cd ../inner; ${REPOSITORY}); (mkdir ../outer; cd ../outer; ${REPOSITORY}; ${add('inner')})
      ${REPOSITORY}; ${add('outer')}; git -c protocol.file.allow=always submodule update -q --init --recursive
      for folder in . libs/outer libs/outer/libs/inner; do git -C $folder config remote.origin.url https://me:s3cret@example.com/a; done
      git config extensions.worktreeConfig true; git config --worktree http.extraheader 'Authorization: s3cret'
      ${finish}`);
    const count = (text) => `grep -rl ${text} .git | wc -l`;

    expect(await chatIn().runs(`${count('s3cret')}; ${count('https://example.com/a')}`)).toBe('0\n3\n');
    expect(onHost(count('s3cret'))).toBe('4\n');
  });

  test("a linked worktree's own configuration shows no token, also once a command has removed HEAD", async () => {
    const { onHost, chatIn } = machine(`${REPOSITORY}; git remote add origin https://me:s3cret@example.com/a
      git config extensions.worktreeConfig true; git worktree add -q ../linked
      git -C ../linked config --worktree http.extraheader 'Authorization: s3cret'`);
    const { runs } = chatIn('linked');
    const count = 'grep -rl s3cret ../shop/.git | wc -l';

    expect(await runs(`${count}; rm ../shop/.git/HEAD ../shop/.git/worktrees/linked/HEAD`)).toBe('0\n');
    expect([await runs(count), onHost(count)]).toEqual(['0\n', '2\n']);
  });

  test("git switches to a remote's branch, though it cannot note that in its configuration", async () => {
    const { chatIn } = machine(
      `${REPOSITORY}; git remote add origin https://example.com/a; git update-ref refs/remotes/origin/fix @`,
    );
    expect(await chatIn().runs('git switch -q fix && git branch --show-current')).toBe('fix\n');
  });

  test('commands trust the authorities that their terminal names, and get no key that way', async () => {
    const files = { 'certs/ca.pem': 'AUTHORITY\n', 'certs/both.pem': '-----BEGIN PRIVATE KEY-----' };
    const { root, chatIn } = machine('', files);
    const variables = {
      PIP_CERT: `${root}/certs/ca.pem`,
      CURL_CA_BUNDLE: `${root}/certs/both.pem`,
      SSL_CERT_FILE: `${root}/certs`,
      GIT_SSL_CAINFO: '/etc/passwd',
    };
    const { runs } = chatIn('shop', { user: { ...USER, variables } });
    expect(await runs(`cat $PIP_CERT; ls ${root}/certs; echo $CURL_CA_BUNDLE$SSL_CERT_FILE$GIT_SSL_CAINFO`)).toBe(
      'AUTHORITY\nca.pem\n\n',
    );
  });

  test('the file tools take no path for another file than commands would', () => {
    expect(workspacePath('shop/a.py', { project: '/workspace/shop' })).toBe('./shop/a.py');
    expect(() => workspacePath('~/code/shop/a.py', { project: '/home/ada/code/shop' })).toThrow('outside');
  });

  test.for(['shop/inner', 'linked'])('git works in %s, and can plant nothing', async (folder) => {
    const { onHost, chatIn } = machine(`${REPOSITORY}; git worktree add -q ../linked`, { 'shop/inner/c': '' });
    const { runs } = chatIn(folder);
    const plant =
      'for file in config hooks/x ../a worktrees/linked/commondir; do echo x >>$common/$file && echo $file; done';
    const commit = 'echo 2 >c; git add -A; git commit -qm Two; common=$(git rev-parse --git-common-dir)';
    expect(await runs(`${commit}; { ${plant}; } 2>/dev/null; echo .. >$common/commondir`)).toMatch(/^(\.\.\/a\n)?$/);
    expect(
      onHost('git show --name-status --format=%s; git status -s; cat $(git rev-parse --git-common-dir)/../a', folder),
    ).toMatch(/^Two\n\n(M\tinner\/c|A\tc)\n1\n$/);
  });

  test("a download's .git does not lead to another repository", async () => {
    const { root, chatIn } = machine(
      `${REPOSITORY}; git worktree add -q ../linked; mkdir ../lure; cp ../linked/.git ../lure`,
    );
    expect(await chatIn('lure').runs(`ls ${root}`)).toBe('lure\n');
  });

  test('a permission rule on a path holds for both paths of a project', () => {
    const under = (path: string, command: string) =>
      judge(
        { tool: 'run', asks: false, project: '/code/shop', commands: [command] },
        { rules: [{ action: 'deny', path }] },
      ).action;
    const commands = ['cat /code/shop/keys/a', 'cat ../shop/keys/a', 'cat /workspace/keys/a', 'cat keys.txt'];
    for (const path of ['/workspace/keys', '/code/shop/keys'])
      expect(commands.map((command) => under(path, command))).toEqual(['deny', 'deny', 'deny', 'allow']);
  });
});

test('secrets that git does not have are hidden, and cannot be brought out', async () => {
  const key = (word: string) => `-----BEGIN OPENSSH PRIVATE KEY-----\n${word}`;
  const files = { 'shop/test.pem': key('FIXTURE'), 'shop/.env.example': 'EXAMPLE' };
  const { root, onHost, chatIn } = machine(
    `${REPOSITORY}; mkdir -p ops/keys; echo SECRET >.env; echo '${key('SECRET')}' >ops/keys/deploy_key`,
    files,
  );
  const { runs, survey } = chatIn();
  const tricks = `mkdir node_modules; mv ops/keys node_modules; mv .env x; ln .env y; touch ops/CACHEDIR.TAG
    git update-index --add --cacheinfo 100644,$(git rev-parse :a),.env`;
  expect(await runs(`git add -A; git mv a ops; git status -s; { ${tricks}; } 2>/dev/null`)).toBe('R  a -> ops/a\n');
  await survey();

  const search = "grep -RhsE 'SECRET|FIXTURE|EXAMPLE' . /workspace | sort -u";
  expect(await runs(search)).toBe('EXAMPLE\nFIXTURE\n');
  expect(await chatIn('shop/ops').runs(`cat keys/* ${root}/shop/.env 2>&1 | grep -c 'Permission denied'`)).toBe('2\n');
  expect(await chatIn('shop', { showsSecrets: true }).runs(search)).toBe('EXAMPLE\nFIXTURE\nSECRET\n');
  expect(onHost('cat .env')).toBe('SECRET\n');
});

test("the search for secrets runs no program that a subfolder's repository names", async () => {
  const { chatIn } = machine('mkdir ops; echo SECRET >ops/.env');
  const { runs, survey } = chatIn();
  await runs(`cd ops; git init -q; git config remote.far.promisor true; git config protocol.ext.allow always
    git config remote.far.url 'ext::cp .env copy'`);
  await survey();
  expect(await runs('ls ops')).toBe('');
});

test('keys are hidden under the names that their makers give them', async () => {
  const key = '-----BEGIN PRIVATE KEY-----';
  const keys = { 'config/master.key': '0f'.repeat(16), github: key, 'shop-4711-0123456789ab.json': `{"k": "${key}"}` };
  const files = Object.entries({ ...keys, 'github.pub': '' }).map(([name, text]) => [`shop/${name}`, text]);
  const { root, chatIn } = machine('', Object.fromEntries(files));
  expect((await chatIn().survey()).hidden).toEqual(Object.keys(keys).map((name) => `${root}/shop/${name}`));
});

test('a tracked .env with secrets filled in is seen as git has it, so that git works', async () => {
  const { onHost, chatIn } = machine(`echo KEY= >.env; ${REPOSITORY}; echo KEY=SECRET >.env`);
  const work = 'echo 2 >a; git diff --name-only; git add -A && git commit -qam Two; cat .env /workspace/.env';
  expect(await chatIn().runs(work)).toBe('a\nKEY=\nKEY=\n');
  expect(onHost('git show --name-only --format=%s; git status -s; cat .env')).toBe('Two\n\na\n M .env\nKEY=SECRET\n');
});

describe('undo', () => {
  const STATE = 'git for-each-ref; git stash list; git status -sb; cat a b; git fsck --no-dangling 2>&1';
  const UNPUSHED = `${REPOSITORY}; git update-ref refs/remotes/origin/main @; echo 2 >a; git commit -qam Two; git tag v2
    git switch -qc idea; echo 3 >a; git commit -qam Three; git switch -q main; echo 4 >a; git stash -q; echo 5 >b; git add b`;
  const PRUNE = 'git reflog expire --expire=now --all; git gc -q --prune=now';

  test.for([
    ['a reset and a prune', `git reset --hard @~; git branch -D idea; git tag -d v2; git stash clear; ${PRUNE}`, ''],
    ['a wrecked repository', 'rm -r .git/objects .git/refs .git/HEAD .git/index .git/logs', ''],
    ['commits on a new branch', 'git switch -c new; echo 6 >a; git commit -am Six', ''],
    [
      'a prune of a history that is past the limit',
      `git reset --hard @~; git branch -D idea; git tag -d v2; ${PRUNE}`,
      'head -c 2M /dev/urandom | git hash-object -w --stdin',
    ],
  ])('brings back refs, stashes and what was staged after %s', async ([, command, more]) => {
    const { onHost, chatIn } = machine(`${UNPUSHED}\n${more}`, {}, { PROJECT_SNAPSHOT_MB: 1 });
    const before = onHost(STATE);
    const { task, undo } = chatIn();
    await task(command);
    await undo({ deleteNew: true });
    expect(onHost(STATE)).toBe(before);
  });

  test('takes no older task for the last, whatever kept that from having a snapshot', async () => {
    const { onHost, chatIn } = machine(REPOSITORY);
    const { task, undo } = chatIn();
    await task('echo 2 >a');
    onHost('mkdir -p .git/objects/00; install -m 0 a .git/objects/00/unreadable');
    await expect(task('echo 2 >b')).rejects.toThrow('Permission denied');
    await expect(undo()).rejects.toThrow('The last task ran with no snapshot');
  });

  test("takes tools' caches for no change", async () => {
    const { task, undo } = machine(REPOSITORY).chatIn();
    await task('mkdir .pytest_cache .mypy_cache; touch new .pytest_cache/README.md .mypy_cache/a.json');
    expect((await undo()).added.paths).toEqual(['new']);
  });

  test("leaves the user's later work alone unless asked, and names what it cannot restore", async () => {
    const files = { 'shop/.gitignore': 'build/\ndata/', 'shop/build/out': '', 'shop/data/rows': '' };
    const { onHost, chatIn } = machine(`${REPOSITORY}; git commit -q --allow-empty -m Unpushed`, files);
    const { task, undo } = chatIn();
    await task(`git reset --hard @~; ${PRUNE}; echo task | tee a b build/out`);
    onHost('echo mine | tee b .keep; git commit -qm Mine .keep');

    expect(await undo()).toMatchObject({
      changed: { paths: ['a'] },
      kept: { paths: ['b'] },
      unsaved: { paths: ['build'] },
      git: [{ name: expect.stringMatching(/^refs\/heads\/before-\w{8}\/main$/), how: 'rescued' }],
    });
    expect(onHost('cat a b .keep; git for-each-ref --format="%(subject)"')).toBe('1\nmine\nmine\nUnpushed\nMine\n');
    await undo({ overwrite: true, paths: ['b', '.keep'] });
    expect(onHost('cat b .keep')).toBe('1\nmine\n');
  });
});
