import { expect, test } from 'vitest';
import { withAdded } from '../tools/added.ts';
import { judge } from './permissions/judge.ts';
import { passes, unknownTools } from './tool-names.ts';

const TOOLS = ['execute_command', 'read_file', 'write_file', 'send_file_to_user', 'web_markdown', 'mcp_jira_read'];
const allowedBy = (allow) => TOOLS.filter((name) => passes({ allow }, name));

test('a list of tools that was written for another agent allows the same ones here', () => {
  expect(allowedBy(['Bash', 'Read'])).toEqual(['execute_command', 'read_file']);
  expect(allowedBy(['send_file', 'web_fetch', 'Jira'])).toEqual(['send_file_to_user', 'web_markdown', 'mcp_jira_read']);
});

test('a spelling that would match nothing is reported', () => {
  expect(unknownTools(['Jira', 'JiRa', 'jira_write', 'bash'], TOOLS)).toEqual(['JiRa', 'bash']);
});

test.each([
  ['terminal', 'execute_command'],
  ['jira', 'mcp_jira_read'],
])('a deny of %s holds for %s', (typed, tool) => {
  expect(judge({ tool, asks: false }, { rules: [{ action: 'deny', tool: typed }] }).action).toBe('deny');
});

test('an added tool cannot take a name that stands for one of ours', () => {
  const errors = [];
  const added = () => [{ name: 'Added', rest: [{ name: 'shell' }, { name: 'weather' }] }];
  const [family] = withAdded([], added, { error: (text) => errors.push(text) })();

  expect(family.rest).toEqual([{ name: 'weather' }]);
  expect(errors).toEqual([expect.stringContaining('the name shell already stands for another')]);
});
