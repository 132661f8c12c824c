import type { IconName } from '../kit/icon.tsx';

/** The pages that the sidebar leads to, in its order. */
export const NAVIGATION: { to: string; label: string; icon: IconName; admins?: boolean }[] = [
  { to: '/tasks', label: 'Tasks', icon: 'tasks' },
  { to: '/reminders', label: 'Reminders', icon: 'clock' },
  { to: '/knowledge', label: 'Knowledge', icon: 'thought' },
  { to: '/usage', label: 'Usage', icon: 'chart' },
  { to: '/mcp', label: 'MCP', icon: 'tool', admins: true },
  { to: '/people', label: 'People', icon: 'people', admins: true },
  { to: '/settings', label: 'Settings', icon: 'settings', admins: true },
];
