import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, Frame, Page, Response } from 'playwright-core';
import type { Reach } from '../../contracts/egress.ts';
import { Problem } from '../../contracts/problem.ts';
import type { Guard } from '../../network/guard.ts';
import { hostName } from '../../network/reach.ts';
import { errorCodeOf } from '../../network/responses.ts';
import { destinationOf } from '../../network/routes.ts';
import { shorten } from '../../text/markdown.ts';
import { type Barred, barred } from '../web/bounds.ts';
import type { AdFilter } from './ads.ts';
import { type Chromium, PROXY } from './chromium.ts';
import { assureReachable } from './proxy.ts';
import { UNTRUSTED } from './trust.ts';

const VIEWPORT = { width: 1280, height: 800 };
const MAX_LOGGED = 200;
const MAX_NEWS = 10;
const MAX_TABS = 10;
const ERROR_PAGE_MS = 10_000;

export interface SessionOptions {
  locale?: string;
  timezoneId?: string;
  isAd?: AdFilter;
}

export interface Exchange {
  method: string;
  url: string;
  /** A status, or why there was none. */
  outcome: number | string;
  response?: Response;
}

/** What one browser shows, and what has happened in it. Its profile is in memory only. */
export class Session {
  readonly console: string[] = [];
  readonly network: Exchange[] = [];
  /** The newest tab as a JPEG, if it has changed since this was last cleared. */
  frame: { url: string; image: Buffer } | undefined;
  /** The hosts that the user has allowed to any of its calls. They hold for as long as it lasts. */
  readonly approved = new Set<string>();

  readonly #chromium: Chromium;
  readonly #context: BrowserContext;
  readonly #guard: Guard;
  readonly #news: string[] = [];
  /** The tabs that the model was shown. Steps go to the last, so that a popup gets nothing meant for another site. */
  #shown: Page[] = [];
  /** The address of the latest page that was requested, redirects included. */
  #lastAsked: string | undefined;
  #reach: Reach | undefined;
  #barred: Barred[] = [];

  static async open(chromium: Chromium, guard: Guard, { isAd, ...options }: SessionOptions = {}): Promise<Session> {
    const { browser } = chromium;
    try {
      const context = await browser.newContext({
        ...options,
        proxy: PROXY,
        viewport: VIEWPORT,
        acceptDownloads: false,
      });
      if (isAd)
        await context.route('**', (route, request) =>
          (isAd(request) ? route.abort('blockedbyclient') : route.continue()).catch(tabIsGone),
        );
      const session = new Session(chromium, context, guard);
      await session.page();
      return session;
    } catch (error) {
      await browser.close();
      throw new Problem(`The browser did not open: ${errorCodeOf(error)}`);
    }
  }

  private constructor(chromium: Chromium, context: BrowserContext, guard: Guard) {
    this.#chromium = chromium;
    this.#context = context;
    this.#guard = guard;

    context.setDefaultTimeout(30_000);
    context.on('page', (page) => this.#adopt(page));
    context.on('console', (message) => log(this.console, `${message.type()}: ${shorten(message.text(), 500)}`));
    context.on('weberror', (failure) => log(this.console, `uncaught: ${shorten(failure.error().message, 500)}`));
    context.on('request', (request) => {
      if (request.isNavigationRequest()) this.#lastAsked = request.url();
    });
    context.on('response', (response) => {
      const method = response.request().method();
      log(this.network, { method, url: response.url(), outcome: response.status(), response });
    });
    context.on('requestfailed', (request) => {
      log(this.network, {
        method: request.method(),
        url: request.url(),
        outcome: request.failure()?.errorText ?? 'failed',
      });
    });
    context.on('dialog', (dialog) => {
      this.#note(`A dialog (${dialog.type()}) was accepted: ${shorten(dialog.message(), 300)}`);
      dialog.accept().catch(tabIsGone);
    });
  }

  #adopt(page: Page): void {
    const tabs = this.#context.pages();
    if (tabs.length > 1) this.#note('A new tab opened. Once you are shown it, it is the current one until close_tab.');
    if (tabs.length > MAX_TABS) tabs[0]?.close().catch(tabIsGone);

    page.on('download', (file) =>
      this.#note(`The browser does not download. Use curl for ${shorten(file.url(), 500)}`),
    );
    page.on('crash', () => {
      this.#note('The tab crashed and was closed.');
      page.close().catch(tabIsGone);
    });
    const onFrame = ({ data }: { data: Buffer }) => {
      if (page === this.#context.pages().at(-1)) this.frame = { url: page.url(), image: data };
    };
    page.screencast.start({ onFrame, size: VIEWPORT, quality: 60, fps: 2 }).catch(tabIsGone);
  }

  #note(news: string): void {
    log(this.#news, news, MAX_NEWS);
  }

  get isAlive(): boolean {
    return this.#chromium.browser.isConnected();
  }

  /** The current tab. */
  async page(): Promise<Page> {
    if (this.#context.pages().length === 0) this.#shown = [await this.#context.newPage()];
    const page = this.#shown.at(-1);
    if (!page || page.isClosed()) throw new Problem('The tab has closed. browser_observe shows the one that is left.');
    return page;
  }

  async newestPage(): Promise<Page> {
    return this.#context.pages().at(-1) ?? this.page();
  }

  /** Makes a tab the current one, as the model is shown it. */
  turnTo(page: Page): void {
    this.#shown = [...this.#shown.filter((other) => other !== page && !other.isClosed()), page];
  }

  /** Closes the newest tab, which may be one that hangs and so cannot be shown. */
  async closeTab(): Promise<void> {
    const page = await this.newestPage();
    await page.close();
    this.#shown = this.#shown.filter((other) => other !== page);
  }

  /** What has happened unasked since the last time. */
  takeNews(): string[] {
    return this.#news.splice(0);
  }

  /** Before each call, since a chat can become guarded at any time. `hosts` are those that the call has named. */
  async confine(reach: Reach | undefined, hosts: string[], signal: AbortSignal): Promise<void> {
    if (!reach && !this.#reach) return;
    for (const host of hosts.map(hostName)) if (reach?.approved.includes(host)) this.approved.add(host);
    const next = reach && { ...reach, approved: [...reach.approved, ...this.approved] };
    const earlier = await this.#chromium.confine(next, signal);
    this.#barred = earlier.filter(({ host }) => barred(next, { host, port: 443 }));
    this.#reach = next;
  }

  /** What its pages were kept from, since the last time. */
  async takeBarred(signal: AbortSignal): Promise<Barred[]> {
    if (!this.#reach || !this.isAlive) return [];
    return [...this.#barred.splice(0), ...(await this.#chromium.confine(this.#reach, signal))];
  }

  async navigate(url: URL, timeout: number): Promise<Response | null> {
    const page = await this.page();
    const arrival = Promise.withResolvers<void>();
    const onNavigated = (frame: Frame) => frame === page.mainFrame() && arrival.resolve();
    page.on('framenavigated', onNavigated);
    try {
      return await page.goto(url.href, { timeout, waitUntil: 'domcontentloaded' });
    } catch (error) {
      // Chromium shows its error page a moment later, which would cut off the next navigation.
      if (/net::ERR_(?!ABORTED)/.test(String(error)))
        await Promise.race([arrival.promise, sleep(ERROR_PAGE_MS, null, { ref: false })]);
      // Where any redirects led.
      const failed = new URL(this.#lastAsked ?? url);
      if (String(error).includes('ERR_CERT_AUTHORITY_INVALID'))
        throw new Problem(`The certificate of ${failed.host} is not trusted. ${UNTRUSTED}`);
      if (!/ERR_(SOCKS|CONNECTION_|SOCKET_NOT_CONNECTED|EMPTY_RESPONSE)/.test(String(error))) throw error;
      if (barred(this.#reach, destinationOf(failed))) throw new Problem('The page was not loaded.');
      await assureReachable(this.#guard, failed);
      throw new Problem(`The connection to ${failed.host} failed.`);
    } finally {
      page.off('framenavigated', onNavigated);
    }
  }

  close(): Promise<void> {
    return this.#chromium.browser.close();
  }
}

function log<Entry>(entries: Entry[], entry: Entry, max = MAX_LOGGED): void {
  if (entries.push(entry) > max) entries.shift();
}

/** For what is done to a tab in the background. If the tab has closed meanwhile, it needs no doing. */
function tabIsGone(): void {}
