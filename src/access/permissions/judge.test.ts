import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { seeded } from '../../../tests/harness/random.ts';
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

test('whatever makes a real bash run a program is caught by its deny, and passes no allow of the others', () => {
  const folder = mkdtempSync(`${tmpdir()}/holdfast-rules-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/mark`, `#!/bin/sh\n: > ${folder}/ran\n`, { mode: 0o755 });

  const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  const spellings = ['mark', 'm"ar"k', '\\mark', "$'\\x6dark'", './mark', './m?rk', 'ma\\\nrk', '$(echo mark)', 'true'];
  const disguises = [
    (inner) => `true && ${inner}`,
    (inner) => `echo | { ${inner}\n}`,
    (inner) => `echo "$( ${inner}\n)"`,
    (inner) => `echo \`${inner.replace(/[\\`$]/g, '\\$&')}\``,
    (inner) => `echo \${unset:-$( ${inner}\n)}`,
    (inner) => `cat <( ${inner}\n)`,
    (inner) => `cat <<END${inner.length}\n$( ${inner}\n)\nEND${inner.length}\ntrue`,
    (inner) => `case x in x) ${inner}\n;; esac`,
    (inner) => `if ! ${inner}\nthen true; fi`,
    (inner) => `x=$( ${inner}\n)`,
    (inner) => `eval ${quoted(inner)}`,
    (inner) => `env -u X timeout 9 bash -ec ${quoted(inner)}`,
    (inner) => `echo x | xargs -n 1 bash -c ${quoted(inner)}`,
    (inner) => `echo ${quoted(inner)} | bash`,
    (inner) => `echo ${quoted(inner)}`,
  ];
  const others = ['true', 'echo', 'cat', 'eval', 'env', 'timeout', 'bash', 'xargs'];
  const allowList = [...others.map((command) => allow({ command })), deny({})];

  const random = seeded(1);
  const seen = { ran: 0, passed: 0 };
  for (let round = 0; round < 100; round++) {
    let command = random.pick(spellings);
    for (let layers = random.between(1, 3); layers > 0; layers--) command = random.pick(disguises)(command);
    rmSync(`${folder}/ran`, { force: true });
    spawnSync('bash', ['--norc', '-c', command], { cwd: folder, env: { PATH: `${folder}:${process.env.PATH}` } });

    const verdicts = [run(command, [deny({ command: 'mark' })]).action, run(command, allowList).action];
    if (existsSync(`${folder}/ran`)) {
      seen.ran++;
      expect(verdicts, command).toEqual(['deny', 'deny']);
    } else if (!verdicts.includes('deny')) seen.passed++;
  }
  expect(seen.ran).toBeGreaterThan(50);
  expect(seen.passed).toBeGreaterThan(10);
});
