// The two tools that read a page: as its server sends it, and after its scripts have run.

import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import type { WebSettings } from '../../config/sections/web.ts';
import { Problem } from '../../contracts/problem.ts';
import type { Guard } from '../../network/guard.ts';
import { isBoundless } from '../../network/reach.ts';
import { declaredInPage, decode, namesEncoding } from '../../system/encoding.ts';
import { HostsToAsk } from '../hosts.ts';
import { asFailure, defineTool, type ToolContext, withNotes } from '../tool.ts';
import { type Barred, notesOnBarred } from './bounds.ts';
import { hasCrw, renderInCrw } from './crw.ts';
import { type Fetched, fetchGuarded } from './fetch.ts';
import { type HtmlPage, MAX_PAGE_BYTES, markdownConverter, type WebPage } from './markdown.ts';
import { keptPages, partOf } from './paging.ts';
import { plainFormOf } from './plain-forms.ts';
import { hostsOf, parseUrl } from './urls.ts';
import { isWall, wallAt } from './walls.ts';

const MAX_FILE_BYTES = 50 * 2 ** 20;
const HTML = /^(text\/html|application\/xhtml\+xml|)$/;
const TEXT = /^text\/|[/+](json|xml|javascript|yaml|x-sh)$/;
const NO_CRW =
  'The network is guarded, and CRW would follow a page to any host. Use web_markdown. An admin can set BROWSER_AGENT_ENABLED=true to have pages rendered here.';

export interface PageParts {
  settings(): WebSettings;
  guard: Guard;
  browsers: { render(url: URL, rendering: Rendering): Promise<HtmlPage> };
}

export interface Rendering extends Pick<ToolContext, 'signal' | 'reach'> {
  waitMs: number;
  /** Hears what the page was kept from, whether or not it could be rendered. */
  onBarred(barred: Barred[]): void;
}

const PageRequest = z.object({ url: z.string().min(1).max(4000), offset: z.int().min(0).optional() });
type PageRequest = z.infer<typeof PageRequest>;

export function pageTools({ settings, guard, browsers }: PageParts) {
  const toMarkdown = markdownConverter();
  const kept = keptPages();

  /** `load` gives a string in place of a page for what is none. */
  async function inParts(key: string, offset: number, load: () => Promise<WebPage | string>) {
    const page = (offset > 0 && kept.get(key)) || (await load());
    if (typeof page === 'string') return page;
    if (isWall(page)) throw wallAt(new URL(page.url));
    kept.keep(key, page);
    return partOf(page, offset);
  }

  const fetchPage = (address: string, { signal, reach }: ToolContext) =>
    fetchGuarded(guard, address, { signal, reach, timeoutMs: settings().WEB_FETCH_TIMEOUT_SECS * 1000 });

  async function read(fetched: Fetched, context: ToolContext): Promise<WebPage | string> {
    const url = fetched.url.href;
    if (HTML.test(fetched.mediaType)) return toMarkdown({ url, html: await textOf(fetched) }, context.signal);
    if (TEXT.test(fetched.mediaType)) return { url, title: '', markdown: await textOf(fetched) };
    return save(fetched, context);
  }

  /** Undefined if the site does not give it after all, or gives HTML such as a sign-in page. */
  async function readPlainForm(address: string, context: ToolContext): Promise<WebPage | string | undefined> {
    const plain = plainFormOf(parseUrl(address));
    if (!plain) return undefined;
    try {
      await using fetched = await fetchPage(plain, context);
      return HTML.test(fetched.mediaType) ? undefined : await read(fetched, context);
    } catch (error) {
      if (error instanceof Problem) return undefined;
      throw error;
    }
  }

  async function download(address: string, context: ToolContext): Promise<WebPage | string> {
    const plain = await readPlainForm(address, context);
    if (plain) return plain;
    await using fetched = await fetchPage(address, context);
    return await read(fetched, context);
  }

  async function render(url: URL, rendering: Rendering): Promise<WebPage> {
    const { waitMs, signal, reach } = rendering;
    const current = settings();
    const mayHandOver = !reach || isBoundless(reach);
    if (!mayHandOver && !current.BROWSER_AGENT_ENABLED) throw new Problem(NO_CRW);
    await guard(url, signal);
    try {
      if (mayHandOver && hasCrw(current)) return await renderInCrw(current, url, waitMs, signal);
    } catch (error) {
      if (!(error instanceof Problem && current.BROWSER_AGENT_ENABLED)) throw error;
    }
    return toMarkdown(await browsers.render(url, rendering), signal);
  }

  const common = {
    effect: 'read',
    bringsOutside: true,
    subject: ({ url }: PageRequest) => url,
    touches: ({ url }: PageRequest) => ({ hosts: hostsOf(url) }),
    reaches: ({ url, hosts = [] }: PageRequest & { hosts?: string[] }) => [...hostsOf(url), ...hosts],
  } as const;

  const webMarkdown = defineTool({
    ...common,
    name: 'web_markdown',
    look: { icon: 'link', verb: 'Read', noun: 'page' },
    searches: true,
    description: 'Read a web page as Markdown.',
    input: PageRequest,
    run: ({ url, offset = 0 }, context) =>
      inParts(`${context.call.taskId} sent ${url}`, offset, () => download(url, context)),
  });

  const webCrawler = defineTool({
    ...common,
    name: 'web_crawler',
    look: { icon: 'link', verb: 'Render', noun: 'page' },
    searches: true,
    description: 'Read a web page as Markdown after running its scripts. Use it when web_markdown finds no text.',
    turnedOnBy: 'BROWSER_AGENT_ENABLED=true, or CRW_BASE_URL',
    available: () => hasCrw(settings()) || settings().BROWSER_AGENT_ENABLED,
    input: PageRequest.extend({ render_wait_ms: z.int().min(0).max(20_000).default(3000), hosts: HostsToAsk }),
    async run({ url, offset = 0, render_wait_ms: waitMs }, { call, signal, reach }) {
      const barred: Barred[] = [];
      const load = () => render(parseUrl(url), { waitMs, signal, reach, onBarred: (more) => barred.push(...more) });
      const found = await inParts(`${call.taskId} rendered ${url}`, offset, load).catch(asFailure);
      return withNotes(found, notesOnBarred(barred, 'web_crawler'));
    },
  });

  return { webMarkdown, webCrawler };
}

async function textOf({ body, charset, mediaType }: Fetched): Promise<string> {
  const bytes = await buffer(body(MAX_PAGE_BYTES));
  const declared =
    charset && namesEncoding(charset) ? charset : declaredInPage(bytes, { xml: mediaType.endsWith('xml') });
  return decode(bytes, declared)?.text ?? `[${bytes.length} bytes that are no text]`;
}

/** A PDF, say, is for `read_file`. */
async function save({ url, mediaType, body }: Fetched, { call, workspace }: ToolContext): Promise<string> {
  const name =
    posix
      .basename(url.pathname)
      .replace(/[^\w.-]+/g, '_')
      .slice(-80) || 'file';
  const extension = mediaType === 'application/pdf' && !name.endsWith('.pdf') ? '.pdf' : '';
  const path = `.holdfast/downloads/${call.id}/${name}${extension}`;
  await workspace.write(path, body(MAX_FILE_BYTES));
  return `That is a file and no page. It is saved as /workspace/${path}, for read_file.`;
}
