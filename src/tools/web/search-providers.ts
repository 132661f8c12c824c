import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { SEARCH_PROVIDERS, WebSettings } from '../../config/sections/web.ts';
import { askCrw, hasCrw } from './crw.ts';
import { askService, bearer } from './service.ts';

const TIMEOUT_SECS = 30;

export const TimeRange = z.enum(['day', 'week', 'month', 'year']);

export interface Query {
  query: string;
  count: number;
  timeRange?: z.infer<typeof TimeRange>;
}

const words = z.string().nullish();

/** Every provider's results have this shape, but for the name of the snippet. */
const Hits = z.array(
  z
    .object({ url: z.string(), title: words, content: words, description: words })
    .transform(({ url, title, content, description }) => ({ url, title, snippet: content ?? description ?? '' })),
);
export type Hit = z.infer<typeof Hits>[number];

const InResults = z.object({ results: Hits }).transform(({ results }) => results);

export interface SearchProvider {
  name: (typeof SEARCH_PROVIDERS)[number];
  isSetUp(settings: WebSettings): boolean;
  search(query: Query, settings: WebSettings, signal: AbortSignal): Promise<Hit[]>;
}

/** The hosted CRW puts its results right in `data`, and a self-hosted one wraps them. */
const CrwReply = z.object({ success: z.literal(true), data: z.union([Hits, InResults]) });

const crw: SearchProvider = {
  name: 'crw',
  isSetUp: hasCrw,
  async search({ query, count, timeRange }, settings, signal) {
    const json = { query, limit: count, tbs: timeRange && `qdr:${timeRange[0]}` };
    return (await askCrw(settings, { path: '/v1/search', json }, CrwReply, signal)).data;
  },
};

const tavily: SearchProvider = {
  name: 'tavily',
  isSetUp: (settings) => settings.TAVILY_ENABLED && settings.TAVILY_API_KEY !== undefined,
  search({ query, count, timeRange }, settings, signal) {
    const service = { label: 'Tavily', timeoutSecs: TIMEOUT_SECS, whenRefused: 'Check TAVILY_API_KEY.' };
    const request = {
      url: `${settings.TAVILY_API_BASE}/search`,
      headers: bearer(settings.TAVILY_API_KEY),
      json: { query, search_depth: 'basic', max_results: count, time_range: timeRange },
    };
    return askService(service, request, InResults, signal);
  },
};

const BraveReply = z.object({ type: z.literal('search'), web: InResults.optional() });

function askBrave({ query, count, timeRange }: Query, settings: WebSettings, signal: AbortSignal) {
  const service = {
    label: 'Brave',
    timeoutSecs: settings.BRAVE_SEARCH_TIMEOUT_SECS,
    whenRefused: 'Check BRAVE_SEARCH_API_KEY.',
  };
  const request = {
    url: `${settings.BRAVE_SEARCH_API_BASE}/res/v1/web/search`,
    headers: { 'x-subscription-token': settings.BRAVE_SEARCH_API_KEY ?? '' },
    query: {
      q: query.split(/\s+/).slice(0, 50).join(' '),
      count,
      freshness: timeRange && `p${timeRange[0]}`,
      country: settings.BRAVE_SEARCH_COUNTRY,
      search_lang: settings.BRAVE_SEARCH_LANG,
      ui_lang: settings.BRAVE_SEARCH_UI_LANG,
      safesearch: settings.BRAVE_SEARCH_SAFESEARCH,
      text_decorations: 'false',
    },
  };
  return askService(service, request, BraveReply, signal);
}

/** Searches take turns, since Brave's cheapest keys allow one a second. */
function pacedBrave(): SearchProvider {
  const inTurn = pLimit(1);
  let lastEnd = Number.NEGATIVE_INFINITY;
  return {
    name: 'brave',
    isSetUp: (settings) => settings.BRAVE_SEARCH_ENABLED && settings.BRAVE_SEARCH_API_KEY !== undefined,
    search(query, settings, signal) {
      inTurn.concurrency = settings.BRAVE_SEARCH_MAX_CONCURRENT;
      return inTurn(async () => {
        await sleep(Math.max(0, lastEnd + settings.BRAVE_SEARCH_MIN_DELAY_MS - performance.now()), null, { signal });
        try {
          return (await askBrave(query, settings, signal)).web ?? [];
        } finally {
          lastEnd = performance.now();
        }
      });
    },
  };
}

const searxng: SearchProvider = {
  name: 'searxng',
  isSetUp: (settings) => settings.SEARXNG_URL !== undefined,
  search({ query, timeRange }, settings, signal) {
    const whenRefused = 'Add json to search.formats in its settings.yml.';
    const request = {
      url: `${settings.SEARXNG_URL}/search`,
      query: { q: query, format: 'json', time_range: timeRange },
    };
    return askService({ label: 'SearXNG', timeoutSecs: TIMEOUT_SECS, whenRefused }, request, InResults, signal);
  },
};

/** In the order in which they are tried. */
export function searchProviders(): SearchProvider[] {
  return [crw, tavily, pacedBrave(), searxng];
}
