import { lazy, type ReactNode } from 'react';
import type { Role } from '../../contracts/access.ts';
import { Page } from '../kit/page.tsx';
import { Empty } from '../kit/states.tsx';
import Chat from '../pages/chat/index.tsx';
import { Shell } from '../shell/shell.tsx';
import { Boundary } from './boundary.tsx';
import { hasRole } from './roles.ts';
import { Link, Redirect, usePath } from './router.tsx';
import { useSession } from './session.tsx';

const Account = lazy(() => import('../pages/account/index.tsx'));
const Audit = lazy(() => import('../pages/audit/index.tsx'));
const Channels = lazy(() => import('../pages/channels/index.tsx'));
const Chats = lazy(() => import('../pages/chats/index.tsx'));
const Join = lazy(() => import('../pages/join/index.tsx'));
const Knowledge = lazy(() => import('../pages/knowledge/index.tsx'));
const Mcp = lazy(() => import('../pages/mcp/index.tsx'));
const People = lazy(() => import('../pages/people/index.tsx'));
const Profiles = lazy(() => import('../pages/profiles/index.tsx'));
const Reminders = lazy(() => import('../pages/reminders/index.tsx'));
const Settings = lazy(() => import('../pages/settings/index.tsx'));
const Setup = lazy(() => import('../pages/setup/index.tsx'));
const SignIn = lazy(() => import('../pages/sign-in/index.tsx'));
const Tasks = lazy(() => import('../pages/tasks/index.tsx'));
const Usage = lazy(() => import('../pages/usage/index.tsx'));
const Workspace = lazy(() => import('../pages/workspace/index.tsx'));

/** A path has at most one parameter, which is an id. */
const PAGES: Partial<Record<string, { show(id: string): ReactNode; needs?: Role }>> = {
  '/': { show: () => <Chat /> },
  '/c/:id': { show: (id) => <Chat id={id} /> },
  '/tasks': { show: () => <Tasks /> },
  '/tasks/:id': { show: (id) => <Tasks id={id} /> },
  '/reminders': { show: () => <Reminders /> },
  '/reminders/:id': { show: (id) => <Reminders id={id} /> },
  '/knowledge': { show: () => <Knowledge /> },
  '/usage': { show: () => <Usage /> },
  '/files/:id': { show: (id) => <Workspace chatId={id} /> },
  '/account': { show: () => <Account /> },
  '/chats': { show: () => <Chats />, needs: 'manager' },
  '/chats/:id': { show: (id) => <Chats id={id} />, needs: 'manager' },
  '/profiles': { show: () => <Profiles />, needs: 'manager' },
  '/audit': { show: () => <Audit />, needs: 'manager' },
  '/channels': { show: () => <Channels />, needs: 'admin' },
  '/settings': { show: () => <Settings />, needs: 'admin' },
  '/mcp': { show: () => <Mcp />, needs: 'admin' },
  '/people': { show: () => <People />, needs: 'admin' },
  '/setup': { show: () => <Setup />, needs: 'admin' },
};

const ID = /[\da-f-]{36}$/;

function NoPage({ title }: { title: string }) {
  return (
    <Page title="Nothing here">
      <Empty icon="search" title={title}>
        <Link to="/">Start a new chat</Link>
      </Empty>
    </Page>
  );
}

function pageAt(path: string, account: { role: Role }): ReactNode {
  const page = PAGES[path.replace(ID, ':id')];
  if (!page) return <NoPage title="No page has this address" />;
  if (!hasRole(account, page.needs)) return <NoPage title={`This page is for ${page.needs}s`} />;
  return page.show(ID.exec(path)?.[0] ?? '');
}

export function Routes() {
  const path = usePath();
  const { account, needsModel } = useSession().session;
  // The address stays as it is, so that signing in leads to the page that was asked for.
  if (path === '/join' || !account) return <Boundary>{path === '/join' ? <Join /> : <SignIn />}</Boundary>;

  const isAdmin = account.role === 'admin';
  if (path === '/sign-in') return <Redirect to="/" />;
  if (path === '/' && needsModel && isAdmin) return <Redirect to="/setup" />;
  return (
    <Shell key={account.id}>
      <Boundary key={path}>{pageAt(path, account)}</Boundary>
    </Shell>
  );
}
