import type { Gate } from '../contracts/access.ts';

/** What Oxide Agent's examples call our tools, and short names for whole services. */
const OTHER_NAMES = new Map([
  ['sandbox_exec', 'execute_command'],
  ['todos_write', 'write_todos'],
  ['todos_list', 'write_todos'],
  ['spawn_agents', 'spawn_sub_agents'],
  ['ssh', 'ssh_*'],
  ['jira', 'mcp_jira_*'],
  ['mattermost', 'mcp_mattermost_*'],
]);

export function matchesTool(typed: string, name: string): boolean {
  const pattern = OTHER_NAMES.get(typed.toLowerCase()) ?? typed.replace(/^(jira|mattermost)_/, 'mcp_$1_*');
  if (!pattern.includes('*')) return pattern === name;

  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop() ?? '';
  let from = first.length;
  for (const piece of rest) {
    const at = name.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return name.startsWith(first) && name.slice(from).endsWith(last);
}

export function passes({ allow, block, except }: Gate, name: string): boolean {
  const names = (list?: string[]) => list?.some((pattern) => matchesTool(pattern, name));
  return names(except) || ((names(allow) ?? true) && !names(block));
}

/** Those that name no tool. An outside server's tools cannot be known before it runs, so theirs always count. */
export function unknownTools(typed: string[], known: string[]): string[] {
  return typed.filter(
    (pattern) => !/^(mcp_|jira|mattermost)/i.test(pattern) && !known.some((name) => matchesTool(pattern, name)),
  );
}
