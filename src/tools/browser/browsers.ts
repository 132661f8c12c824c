// The browsers of this process: one for each task that asks, for no longer than the task is open.
import { setTimeout as sleep } from 'node:timers/promises';
import type { WebSettings } from '../../config/sections/web.ts';
import type { Logger } from '../../contracts/logger.ts';
import { Problem } from '../../contracts/problem.ts';
import type { Guard } from '../../network/guard.ts';
import { screenStateOf, setScreenState, showFrame } from '../../store/screens.ts';
import type { Store } from '../../store/store.ts';
import { unlessAborted } from '../../system/unless-aborted.ts';
import { findTask } from '../../tasks/index.ts';
import type { HtmlPage } from '../web/markdown.ts';
import type { Rendering } from '../web/pages.ts';
import { adFilters } from './ads.ts';
import { startChromium, tooManyBrowsers } from './chromium.ts';
import { render } from './reading.ts';
import { Session, type SessionOptions } from './session.ts';

const TICK_MS = 1000;
const MAX_IDLE_MS = 30 * 60_000;

export const LOST =
  'The browser was lost, with its tabs and sign-ins: it crashed, sat idle for 30 minutes, or Holdfast restarted. Open a new one with browser_start, and check what had been done before repeating it.';

interface Held {
  session: Session;
  usedAt: number;
  /** Resolves once the browser is gone and that is recorded. */
  end(state: 'closed' | 'lost'): Promise<void>;
}

export type Browsers = ReturnType<typeof openBrowsers>;

export function openBrowsers(parts: { store: Store; settings(): WebSettings; guard: Guard; log: Logger }) {
  const { store, settings, guard, log } = parts;
  const held = new Map<string, Held>();
  const adFilterFor = adFilters();
  let running = 0;

  async function launch(options?: SessionOptions): Promise<Session> {
    const current = settings();
    const isAd = await adFilterFor(current);
    if (running >= current.BROWSER_AGENT_SIDECAR_MAX_SESSIONS) throw new Problem(tooManyBrowsers(current));
    running++;
    const chromium = await startChromium(current, guard).catch((error: unknown) => {
      running--;
      throw error;
    });
    chromium.browser.on('disconnected', () => running--);
    return Session.open(chromium, guard, { ...options, isAd });
  }

  async function publishFrame(taskId: string, session: Session): Promise<void> {
    const { frame } = session;
    session.frame = undefined;
    if (frame) await showFrame(store, taskId, frame);
  }

  /** Postgres is asked, since a task can end in any process, or be deleted. */
  async function isWanted(taskId: string, { session, usedAt }: Held): Promise<boolean> {
    if (!session.isAlive || Date.now() - usedAt > MAX_IDLE_MS || !settings().BROWSER_AGENT_ENABLED) return false;
    const task = await findTask(store, taskId);
    return task?.state === 'open';
  }

  function hold(taskId: string, session: Session): void {
    let ending: Promise<void> | undefined;
    const warn = (error: unknown) => log.warn({ err: error, taskId }, "Could not look after a task's browser");
    const entry: Held = { session, usedAt: Date.now(), end: (state) => (ending ??= end(state).catch(warn)) };

    async function end(state: 'closed' | 'lost'): Promise<void> {
      try {
        await session.close();
        await publishFrame(taskId, session);
        await setScreenState(store, taskId, state);
      } finally {
        held.delete(taskId);
      }
    }

    async function tick(): Promise<void> {
      await ((await isWanted(taskId, entry)) ? publishFrame(taskId, session) : entry.end('lost'));
    }

    async function watch(): Promise<void> {
      while (!ending)
        await tick()
          .catch(warn)
          .then(() => sleep(TICK_MS, null, { ref: false }));
    }

    held.set(taskId, entry);
    void watch();
  }

  async function living(taskId: string): Promise<Session | undefined> {
    const entry = held.get(taskId);
    if (!entry?.session.isAlive) return void (await entry?.end('lost'));
    entry.usedAt = Date.now();
    return entry.session;
  }

  return {
    /** The task's browser, which is started if it has none. */
    async start(taskId: string, options: SessionOptions): Promise<Session> {
      const existing = await living(taskId);
      if (existing) return existing;

      const session = await launch(options);
      // The same call may be running twice.
      const rival = held.get(taskId);
      if (rival) return session.close().then(() => rival.session);
      hold(taskId, session);
      await setScreenState(store, taskId, 'open');
      return session;
    },

    async of(taskId: string): Promise<Session> {
      const session = await living(taskId);
      if (session) return session;

      const state = await screenStateOf(store, taskId);
      if (state === 'open') await setScreenState(store, taskId, 'lost');
      throw new Problem(state && state !== 'closed' ? LOST : 'This task has no browser. Open one with browser_start.');
    },

    approvedIn: (taskId: string): string[] => [...(held.get(taskId)?.session.approved ?? [])],

    async end(taskId: string): Promise<void> {
      await held.get(taskId)?.end('closed');
    },

    /** In a browser that lasts for this one page. */
    async render(url: URL, { waitMs, signal, reach, onBarred }: Rendering): Promise<HtmlPage> {
      const session = await launch();
      const timeoutMs = settings().WEB_FETCH_TIMEOUT_SECS * 1000;
      try {
        await session.confine(reach, [], signal);
        const rendered = unlessAborted(signal, () => render(session, url, { waitMs, timeoutMs }));
        return await rendered.finally(async () => onBarred(await session.takeBarred(signal)));
      } finally {
        await session.close();
      }
    },

    async close(): Promise<void> {
      await Promise.all([...held.values()].map((entry) => entry.end('lost')));
    },
  };
}
