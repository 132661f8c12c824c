import { expect, test } from 'vitest';
import { profileEnables, profileFrom } from '../access/profiles.ts';
import { directGate } from './policy.ts';

const TOOLS = [
  'execute_command',
  'write_todos',
  'ssh_exec',
  'ssh_send_file_to_user',
  'mcp_jira_read',
  'mcp_mattermost_post',
];

function enabled({ allowed = [], blocked = [], isDirect = true, own = null }) {
  const direct = directGate({ DM_ALLOWED_TOOLS: allowed, DM_BLOCKED_TOOLS: blocked }, TOOLS);
  const profile = profileFrom({ name: 'default', isDirect, base: {}, bot: { direct }, bound: null, own });
  return TOOLS.filter((name) => profileEnables(profile, name));
}

test("a direct chat lacks SSH, Jira and Mattermost, whatever the chat's own switches say; a group has them", () => {
  expect(enabled({ own: { tools: { enabled: ['ssh'], disabled: [] } } })).toEqual(['execute_command', 'write_todos']);
  expect(enabled({ isDirect: false, blocked: ['sandbox_exec'] })).toEqual(TOOLS);
});

test('the two settings take the older names, and an allow-list replaces the default', () => {
  expect(enabled({ blocked: ['sandbox_exec'] })).toEqual(['write_todos']);
  expect(enabled({ allowed: ['todos_write', 'todos_list', 'ssh_exec'] })).toEqual(['write_todos', 'ssh_exec']);
});

test('an unknown name in the block list is an error', () => {
  expect(() => enabled({ blocked: ['sandbox_exce'] })).toThrow(
    "DM_BLOCKED_TOOLS names no tool of Holdfast's: sandbox_exce.",
  );
});
