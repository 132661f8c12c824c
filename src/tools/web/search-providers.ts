import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { z } from 'zod';
import { SAFE_SEARCH, type SEARCH_PROVIDERS, type WebSettings } from '../../config/sections/web.ts';
import type { SearchState } from '../../contracts/api/setup.ts';
import { askService, bearer } from '../../network/service.ts';
import { jsonIn } from '../../text/json.ts';
import { braveLanguage } from './brave-languages.ts';
import { askCrw, hasCrw } from './crw.ts';

const TIMEOUT_SECS = 30;
const TURNED_AWAY = 'Its free service may be closed to this address.';

export const TimeRange = z.enum(['day', 'week', 'month', 'year']);

export interface Query {
  query: string;
  count: number;
  timeRange?: z.infer<typeof TimeRange>;
  locale?: Intl.Locale;
  safeSearch?: (typeof SAFE_SEARCH)[number];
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
  /** A free service, which nobody has named in the settings. */
  isKeyless?: true;
  isSetUp(settings: WebSettings): boolean;
  /** The argument of `web_search` that it cannot honour in this query, if there is one. */
  ignores?(query: Query): string | undefined;
  search(query: Query, settings: WebSettings, signal: AbortSignal): Promise<Hit[]>;
}

const hasNoFilter = ({ safeSearch = 'off' }: Query) => (safeSearch === 'off' ? undefined : 'safe_search');

/** The hosted CRW puts its results right in `data`, and a self-hosted one wraps them. */
const CrwReply = z.object({ success: z.literal(true), data: z.union([Hits, InResults]) });

const crw: SearchProvider = {
  name: 'crw',
  isSetUp: hasCrw,
  ignores: hasNoFilter,
  async search({ query, count, timeRange, locale }, settings, signal) {
    const json = { query, limit: count, lang: locale?.language, tbs: timeRange && `qdr:${timeRange[0]}` };
    return (await askCrw(settings, { path: '/v1/search', json }, CrwReply, signal)).data;
  },
};

function askTavily({ query, count, timeRange, locale }: Query, settings: WebSettings, signal: AbortSignal) {
  const key = settings.TAVILY_API_KEY;
  const whenRefused = key ? 'Check TAVILY_API_KEY.' : TURNED_AWAY;
  const request = {
    url: `${settings.TAVILY_API_BASE}/search`,
    headers: key ? bearer(key) : { 'x-tavily-access-mode': 'keyless' },
    json: { query, search_depth: 'basic', max_results: count, time_range: timeRange, language: locale?.language },
  };
  return askService({ label: 'Tavily', timeoutSecs: TIMEOUT_SECS, whenRefused }, request, InResults, signal);
}

const tavily: SearchProvider = {
  name: 'tavily',
  isSetUp: (settings) => settings.TAVILY_ENABLED && settings.TAVILY_API_KEY !== undefined,
  ignores: hasNoFilter,
  search: askTavily,
};

const keylessTavily: SearchProvider = {
  ...tavily,
  isKeyless: true,
  isSetUp: (settings) => settings.WEB_SEARCH_KEYLESS === true && settings.TAVILY_ENABLED && !settings.TAVILY_API_KEY,
};

const ParallelHit = z
  .object({ url: z.string(), title: words, excerpts: z.array(z.string()).nullish() })
  .transform(({ url, title, excerpts }) => ({ url, title, snippet: excerpts?.join(' ') ?? '' }));

/** The result of an MCP tool, whose text is JSON. The text of an error is not. */
const ParallelReply = z
  .object({ result: z.object({ content: z.array(z.object({ text: z.string() })) }) })
  .transform(({ result }) => jsonIn(result.content[0]?.text ?? ''))
  .pipe(z.object({ results: z.array(ParallelHit) }));

/** Its MCP server takes a call with no session before it. */
const parallel: SearchProvider = {
  name: 'parallel',
  isKeyless: true,
  isSetUp: (settings) => settings.WEB_SEARCH_KEYLESS === true,
  ignores: (query) => hasNoFilter(query) ?? (query.timeRange && 'time_range') ?? (query.locale && 'language'),
  async search({ query }, settings, signal) {
    const params = { name: 'web_search', arguments: { objective: query, search_queries: [query] } };
    const request = {
      url: settings.PARALLEL_SEARCH_URL,
      headers: { accept: 'application/json, text/event-stream', 'user-agent': 'Holdfast' },
      json: { jsonrpc: '2.0', id: 1, method: 'tools/call', params },
    };
    const service = { label: 'Parallel', timeoutSecs: TIMEOUT_SECS, whenRefused: TURNED_AWAY };
    return (await askService(service, request, ParallelReply, signal)).results;
  },
};

const BraveReply = z.object({ type: z.literal('search'), web: InResults.optional() });

function askBrave({ query, count, timeRange, locale, safeSearch }: Query, settings: WebSettings, signal: AbortSignal) {
  const service = {
    label: 'Brave',
    timeoutSecs: settings.BRAVE_SEARCH_TIMEOUT_SECS,
    whenRefused: 'Check BRAVE_SEARCH_API_KEY.',
  };
  const usualFilter = settings.BRAVE_SEARCH_SAFESEARCH;
  const request = {
    url: `${settings.BRAVE_SEARCH_API_BASE}/res/v1/web/search`,
    headers: { 'x-subscription-token': settings.BRAVE_SEARCH_API_KEY ?? '' },
    query: {
      q: query.split(/\s+/).slice(0, 50).join(' '),
      count,
      freshness: timeRange && `p${timeRange[0]}`,
      country: settings.BRAVE_SEARCH_COUNTRY,
      search_lang: (locale && braveLanguage(locale)) ?? settings.BRAVE_SEARCH_LANG,
      ui_lang: settings.BRAVE_SEARCH_UI_LANG,
      // An operator who chose strict does not want a model to lift it.
      safesearch: usualFilter === 'strict' ? usualFilter : (safeSearch ?? usualFilter),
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
    ignores: ({ locale }) => (locale && !braveLanguage(locale) ? 'language' : undefined),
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

/** It takes a country, but neither a script nor a region such as 419. */
const searxngLanguage = ({ language, region }: Intl.Locale) =>
  region?.length === 2 ? `${language}-${region}` : language;

const searxng: SearchProvider = {
  name: 'searxng',
  isSetUp: (settings) => settings.SEARXNG_URL !== undefined,
  search({ query, timeRange, locale, safeSearch }, settings, signal) {
    const whenRefused = 'Add json to search.formats in its settings.yml.';
    const request = {
      url: `${settings.SEARXNG_URL}/search`,
      query: {
        q: query,
        format: 'json',
        time_range: timeRange,
        language: locale && searxngLanguage(locale),
        safesearch: safeSearch && SAFE_SEARCH.indexOf(safeSearch),
      },
    };
    return askService({ label: 'SearXNG', timeoutSecs: TIMEOUT_SECS, whenRefused }, request, InResults, signal);
  },
};

/** In the order in which they are tried. */
export function searchProviders(): SearchProvider[] {
  return [crw, tavily, pacedBrave(), searxng, parallel, keylessTavily];
}

export function searchState(settings: WebSettings): SearchState {
  if (searchProviders().some((provider) => !provider.isKeyless && provider.isSetUp(settings))) return 'provided';
  if (settings.WEB_SEARCH_KEYLESS === undefined) return 'undecided';
  return settings.WEB_SEARCH_KEYLESS ? 'keyless' : 'off';
}
