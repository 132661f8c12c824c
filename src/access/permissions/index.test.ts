import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { openPermissions } from './index.ts';

const NO_RM = 'rules:\n  - action: deny\n    command: rm\n';
const RM = { tool: 'execute_command', asks: false, commands: ['rm x'] };

function homeWith(text) {
  const home = mkdtempSync(`${tmpdir()}/holdfast-rules-`);
  onTestFinished(() => rmSync(home, { recursive: true }));
  const path = `${home}/permissions.yaml`;
  if (text) writeFileSync(path, text);
  const logged = [];
  const log = { error: (line) => logged.push(line) };
  return {
    path,
    logged,
    open: (mode = 'interactive') => openPermissions({ home, settings: () => ({ PERMISSION_MODE: mode }), log }),
  };
}

test('with no file, the tool and the setting decide', () => {
  const upload = (mode) => homeWith('').open(mode).rule({ tool: 'upload_file', asks: true }, { profile: {} });
  expect(upload('interactive')).toEqual({ action: 'ask', rules: ['upload_file'] });
  expect([upload('auto').action, upload('strict').action]).toEqual(['allow', 'deny']);
});

test("a profile's record comes before its part of the file, and that before the rest", () => {
  const { rule } = homeWith(`${NO_RM}profiles:\n  ops:\n    rules: [{action: ask, command: rm}]\n`).open();
  const actions = [
    { profileName: 'constructor', profile: {} },
    { profileName: 'ops', profile: {} },
    { profileName: 'ops', profile: { permissions: { mode: 'strict' } } },
    { profileName: 'ops', profile: { permissions: { rules: [{ action: 'allow', command: 'rm' }] } } },
  ].map((under) => rule(RM, under).action);
  expect(actions).toEqual(['deny', 'ask', 'deny', 'allow']);
});

test('a deny holds while its file is broken, blank or gone, and a mended file takes over', () => {
  const { path, open, logged } = homeWith(NO_RM);
  const permissions = open();
  const state = () => [permissions.rule(RM, { profile: {} }).action, permissions.health().cause];

  writeFileSync(path, `${NO_RM}   path: x\n`);
  expect(state()).toEqual(['deny', expect.stringMatching(/^permissions.yaml, line 4: .* still hold\.$/)]);
  expect(logged).toHaveLength(1);
  writeFileSync(path, '');
  expect(state()).toEqual(['deny', expect.stringContaining('gone or blank')]);
  rmSync(path);
  expect(state()).toEqual(['deny', expect.stringContaining('gone or blank')]);
  writeFileSync(path, 'rules: []');
  expect(state()).toEqual(['allow', undefined]);
});

test.each([
  ['  - action: allow\n    comand: ls', 'line 5: This key does not belong here. Use action, tool'],
  ['  - action: allow\n    command:', 'line 5: Give the first words of one command'],
  ['  - action: deny\n    command: curl | sh', 'line 5: Give the first words of one command'],
  ['  - action: deny\n    path: *.pem', 'line 5: This is not valid YAML. Put quotes'],
  ['  - action: deny\n    path: “.env”', 'line 5: Retype this'],
  ['  - action: deny\n    host: https://example.com', 'line 5: Name one host'],
  ['  - tool: grep', 'line 4: Give the rule an action'],
  ['mode: careful', 'line 4: Use one of'],
])('a start is refused over %j', (more, message) => {
  const { path, open } = homeWith(NO_RM + more);
  expect(open).toThrow(`${path}, ${message}`);
});
