import { z } from 'zod';
import { shorten } from '../../client/markdown.ts';
import type { WebSettings } from '../../config/sections/web.ts';
import { Problem } from '../../contracts/problem.ts';
import { asOutsideData } from '../outside.ts';
import { defineTool, failure } from '../tool.ts';
import { type Hit, type SearchProvider, searchProviders, TimeRange } from './search-providers.ts';

/** For this long after a failure a provider is tried last, so that not every search waits for one that is down. */
const DEMOTION_MS = 300_000;

export function webSearch(settings: () => WebSettings) {
  const providers = searchProviders();
  const demotedUntil = new Map<SearchProvider, number>();

  function inOrder(current: WebSettings): SearchProvider[] {
    const rank = (provider: SearchProvider) => {
      if ((demotedUntil.get(provider) ?? 0) > Date.now()) return 2;
      return provider.name === current.WEB_SEARCH_PROVIDER ? 0 : 1;
    };
    return providers.filter((provider) => provider.isSetUp(current)).sort((a, b) => rank(a) - rank(b));
  }

  return defineTool({
    name: 'web_search',
    description: 'Search the web.',
    effect: 'read',
    bringsOutside: true,
    available: () => inOrder(settings()).length > 0,
    input: z.object({
      query: z.string().trim().min(1).max(400),
      max_results: z.int().min(1).max(10).default(5),
      time_range: TimeRange.optional(),
    }),
    subject: ({ query }) => query,
    async run({ query, max_results: count, time_range: timeRange }, { signal }) {
      const current = settings();
      const tried = inOrder(current);
      const troubles: string[] = [];
      for (const provider of tried) {
        try {
          const hits = await provider.search({ query, count, timeRange }, current, signal);
          if (hits.length > 0) return [asOutsideData(list(hits.slice(0, count))), ...troubles].join('\n');
        } catch (error) {
          if (!(error instanceof Problem)) throw error;
          demotedUntil.set(provider, Date.now() + DEMOTION_MS);
          troubles.push(error.message);
        }
      }
      if (troubles.length === tried.length) return failure(['The search failed.', ...troubles].join('\n'));
      return ['Nothing was found. Try other words.', ...troubles].join('\n');
    },
  });
}

function list(hits: Hit[]): string {
  const entry = ({ title, url, snippet }: Hit, index: number) =>
    `${index + 1}. ${shorten(title || url, 200)}\n${url}\n${shorten(snippet, 1000)}`.trimEnd();
  return hits.map(entry).join('\n\n');
}
