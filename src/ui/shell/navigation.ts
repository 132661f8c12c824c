import type { Role } from '../../contracts/access.ts';
import type { IconName } from '../kit/icon.tsx';

/** The pages that the sidebar leads to, in its order. Those that need a role are folded away under "Manage". */
export const NAVIGATION: { to: string; label: string; icon: IconName; needs?: Role }[] = [
  { to: '/tasks', label: 'Tasks', icon: 'tasks' },
  { to: '/reminders', label: 'Reminders', icon: 'clock' },
  { to: '/knowledge', label: 'Knowledge', icon: 'thought' },
  { to: '/usage', label: 'Usage', icon: 'chart' },
  { to: '/chats', label: 'Chats', icon: 'chat', needs: 'manager' },
  { to: '/profiles', label: 'Profiles', icon: 'person', needs: 'manager' },
  { to: '/audit', label: 'Audit trail', icon: 'retry', needs: 'manager' },
  { to: '/channels', label: 'Channels', icon: 'send', needs: 'admin' },
  { to: '/mcp', label: 'MCP', icon: 'tool', needs: 'admin' },
  { to: '/people', label: 'People', icon: 'people', needs: 'admin' },
  { to: '/settings', label: 'Settings', icon: 'settings', needs: 'admin' },
];
