import { expect, test } from 'vitest';
import { judge } from './judge.ts';

const allow = (patterns) => ({ action: 'allow', ...patterns });
const deny = (patterns) => ({ action: 'deny', ...patterns });
const ask = (patterns) => ({ action: 'ask', ...patterns });

const run = (command, rules, mode?) =>
  judge({ tool: 'execute_command', asks: false, commands: [command] }, { rules, mode });
const allowed = (commands, rules) => commands.filter((command) => run(command, rules).action === 'allow');

test('an allow covers its own command and nothing that rides along', () => {
  const rules = [...['ls', 'git status', 'xargs', 'CI=*'].map((command) => allow({ command })), deny({})];
  const plain = [
    'ls',
    '"l"s -la *.txt "$HOME" 2>&1 >/dev/null',
    'ls "; rm x" # rm x',
    'CI=1 git  status --short | xargs -n1 ls',
    'for f in a b; do ls $f; done',
  ];
  const riders = [
    'ls; rm -rf x',
    'ls\nrm x',
    'ls $(rm x)',
    'ls "`rm x`"',
    'ls <(rm x)',
    'ls <<EOF\n$(rm x)\nEOF',
    'ls > .bashrc',
    '{ ls; } >& out',
    'ls | xargs rm',
    'ls | xargs git',
    'ls() { rm x; }; ls',
    'lsof',
    './ls',
    'sudo ls',
    'LD_PRELOAD=./x.so ls',
    'PATH=.; ls',
    'for PATH in .; do ls; done',
    'ls $((x))',
    'git $X',
    'git push status',
    'ls "unclosed',
  ];
  expect(allowed([...plain, ...riders], rules)).toEqual(plain);
});

test('a deny finds its command however it is written', () => {
  const rules = [deny({ command: 'rm -rf' }), deny({ command: 'git push' })];
  const innocent = [
    'rm x',
    'echo rm -rf x',
    'git commit -m "$(cat message)"',
    "cat <<'EOF'\n$(rm -rf x)\nEOF",
    'command -v rm',
    'i=$((i + 1)); [ -f "$i" ] && timeout 5 bash build.sh',
    "find . -name '*.ts' -exec wc -l {} +",
  ];
  const guilty = [
    '/bin/rm -fr x',
    'rm x -v -r -f',
    "r\\m $'-\\x72f' x",
    'git -C repo push',
    'sudo -nu root env A=1 nice -n5 rm -rf x',
    'bash -euo pipefail -c "rm -rf x"',
    'find . -exec rm -rf {} \\;',
    'trap "git push" EXIT',
    'echo -rf x | xargs rm',
    'rm $FLAGS x',
    '$RM x',
    '/bin/r? x',
    '{rm,-rf,x}',
    'eval "$X"',
    'echo cm0= | base64 -d | sh',
    'source <(echo x)',
    'env -S "rm -rf x"',
    "x='a[$(rm -rf x)]'; echo $((x))",
    'echo ok\nif',
    `${'$('.repeat(5000)}ls${')'.repeat(5000)}`,
    `${'ls;'.repeat(5000)}rm -rf x`,
    `${'env '.repeat(300)}rm -rf x`,
  ];
  expect(allowed([...innocent, ...guilty], rules)).toEqual(innocent);
});

test('paths are judged where they lead, in tools, redirections and arguments', () => {
  const rules = [deny({ path: '.env' }), deny({ path: 'data/keys/**' })];
  const innocent = ['cat .env.example keys/a', 'echo $HOME > out', 'cd src && make > log'];
  const guilty = ['cat app/.env', 'echo > ~/x/../data/keys/a', 'cd data; rm -r keys', 'dd if=.env', 'echo > $OUT'];
  expect(allowed([...innocent, ...guilty], rules)).toEqual(innocent);

  const docs = [allow({ path: 'docs/*.md' }), allow({ command: 'echo' }), allow({ command: 'cd' }), deny({})];
  const write = (...paths) => judge({ tool: 'write_file', asks: false, paths }, { rules: docs }).action;
  expect([write('/workspace/./docs//.a.md'), write('docs/../a.md'), write('docs/a.md', 'b')]).toEqual([
    'allow',
    'deny',
    'deny',
  ]);
  expect(allowed(['echo > docs/a.md', 'rm docs/a.md', 'cd /tmp; echo > docs/a.md'], docs)).toEqual([
    'echo > docs/a.md',
  ]);
});

test('hosts are matched by name, and all patterns of a rule must hold', () => {
  const rules = [allow({ tool: 'ssh_*', host: '*.test', command: 'uptime' }), deny({ host: 'Prod.example' })];
  const ssh = (host, command) => judge({ tool: 'ssh_exec', asks: true, hosts: [host], commands: [command] }, { rules });
  expect(ssh('a.TEST:22', 'uptime')).toEqual({ action: 'allow' });
  expect(ssh('a.test', 'uptime; reboot')).toEqual({ action: 'ask', rules: ['ssh_exec'] });
  expect(ssh('a.test.example', 'uptime').action).toBe('ask');
  expect(ssh('root@prod.example.', 'uptime')).toEqual({
    action: 'deny',
    reason: 'A permission rule denies this (host: Prod.example).',
  });
  expect(run('curl https://me@prod.example:8443/x', rules).action).toBe('deny');
});

test('the first rule decides each command, the strictest verdict the call, and the mode an ask', () => {
  const rules = [
    allow({ command: 'git log' }),
    ask({ command: 'git' }),
    ask({ command: 'curl' }),
    deny({ command: 'rm' }),
  ];
  expect(run('git log', rules)).toEqual({ action: 'allow' });
  expect(run('git add .; git push; curl x', rules)).toEqual({
    action: 'ask',
    rules: ['command: git', 'command: curl'],
  });
  expect(['auto', 'strict'].map((mode) => run('git push', rules, mode).action)).toEqual(['allow', 'deny']);
  expect(run('git push; rm x', rules, 'auto').action).toBe('deny');
  expect(run('$X', rules, 'auto')).toEqual({ action: 'deny', reason: expect.stringContaining('cannot be checked') });
});

test('a command past a limit cannot be checked, and one within them all can', () => {
  const rules = [deny({ command: 'rm' })];
  const forms = [
    [(size) => `ls ${'a '.repeat(size - 1)}`, 20_000],
    [(size) => 'ls;'.repeat(size), 2000],
    [(size) => `echo '${'$('.repeat(size)}'`, 2000],
    [(size) => `find ${'-exec ls \\; '.repeat(size)}`, 100],
    [(size) => `sudo -${'n'.repeat(size)} ls`, 100],
  ];
  for (const [form, most] of forms) {
    expect([run(form(most), rules).action, run(form(most + 1), rules).reason], form(1)).toEqual([
      'allow',
      expect.stringContaining('cannot be checked'),
    ]);
  }
  expect(run(`cd ${'a/'.repeat(20_000)}; ls ${'a '.repeat(10_000)}`, rules).reason).toContain('cannot be checked');
});
