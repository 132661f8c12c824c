import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { judge } from '../../src/access/permissions/judge.ts';
import { forAll } from '../harness/property.ts';

const verdictOn = (command, rules) =>
  judge({ tool: 'execute_command', asks: false, commands: [command] }, { rules }).action;

test('whatever makes a real bash run a program is caught by its deny, and passes no allow of the others', async () => {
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
    (inner) => `for x in 1; do ${inner}\ndone`,
    (inner) => `f${inner.length}() { ${inner}\n}; f${inner.length}`,
    (inner) => `cat <<<"$( ${inner}\n)"`,
    (inner) => `[[ -n $( ${inner}\n) ]]`,
    (inner) => `echo $(( 1$( ${inner}\n) ))`,
    (inner) => `trap ${quoted(inner)} EXIT`,
    (inner) => `find . -maxdepth 0 -exec bash -c ${quoted(inner)} \\;`,
    (inner) => `command nice -n1 nohup bash -c ${quoted(inner)}`,
    (inner) => `echo ${quoted(inner)}`,
    (inner) => `true # ${inner.replaceAll('\n', ' ')}`,
    (inner) => `cat <<'END${inner.length}'\n$( ${inner}\n)\nEND${inner.length}\ntrue`,
  ];
  const others = [
    'true',
    'echo',
    'cat',
    'eval',
    'env',
    'timeout',
    'bash',
    'xargs',
    'trap',
    'find',
    'command',
    'nice',
    'nohup',
  ];
  const allowList = [...others.map((command) => ({ action: 'allow', command })), { action: 'deny' }];

  await forAll({ cases: 50, covers: ['it ran', 'it was let through'] }, (random, saw) => {
    let command = random.pick(spellings);
    for (let layers = random.between(1, 3); layers > 0; layers--) command = random.pick(disguises)(command);
    rmSync(`${folder}/ran`, { force: true });
    spawnSync('bash', ['--norc', '-c', command], { cwd: folder, env: { PATH: `${folder}:${process.env.PATH}` } });

    const verdicts = [verdictOn(command, [{ action: 'deny', command: 'mark' }]), verdictOn(command, allowList)];
    if (existsSync(`${folder}/ran`)) {
      saw('it ran');
      expect(verdicts, command).toEqual(['deny', 'deny']);
    } else if (!verdicts.includes('deny')) saw('it was let through');
  });
});
