import type { Hook } from './hook.ts';

export const toolAccess: Hook = {
  name: 'tool_access_policy',
  always: true,
  beforeCall: async ({ tool, enabled }) =>
    enabled.some((listed) => listed.tool.name === tool.name) ? undefined : `${tool.name} is not allowed in this task.`,
};
