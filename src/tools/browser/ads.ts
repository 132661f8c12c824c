import { readFile } from 'node:fs/promises';
import type { RequestType } from '@ghostery/adblocker';
import type { Request } from 'playwright-core';
import { versionOf } from '../../config/file-version.ts';
import type { WebSettings } from '../../config/sections/web.ts';
import { Problem } from '../../contracts/problem.ts';

export type AdFilter = (request: Request) => boolean;

/** Gives the filter that the settings ask for, if any. Lists are long, so they are parsed again only when they change. */
export function adFilters(): (settings: WebSettings) => Promise<AdFilter | undefined> {
  let kept: { version: string; filter: AdFilter } | undefined;
  return async ({ ADBLOCK_ENABLED, ADBLOCK_FILTERS: paths }) => {
    if (!ADBLOCK_ENABLED || paths.length === 0) return undefined;
    const version = versionOf(...paths);
    if (kept?.version !== version) kept = { version, filter: await filterFrom(paths) };
    return kept.filter;
  };
}

async function filterFrom(paths: string[]): Promise<AdFilter> {
  const { FiltersEngine, Request: Checked } = await import('@ghostery/adblocker');
  const lists = await Promise.all(paths.map((path) => readFile(path, 'utf8'))).catch((error: Error) => {
    throw new Problem(`A file in ADBLOCK_FILTERS cannot be read. ${error.message}`);
  });
  const engine = FiltersEngine.parse(lists.join('\n'), { loadCosmeticFilters: false });

  return (request) => {
    // A page that was asked for is always shown, and a service worker's request has no page to be judged by.
    if (request.isNavigationRequest() || request.serviceWorker()) return false;
    const type = request.resourceType() as RequestType;
    return engine.match(Checked.fromRawDetails({ url: request.url(), sourceUrl: request.frame().url(), type })).match;
  };
}
