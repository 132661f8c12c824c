// CRW, a server that both searches and renders pages.
import { z } from 'zod';
import type { WebSettings } from '../../config/sections/web.ts';
import { Problem } from '../../contracts/problem.ts';
import { askService, bearer } from '../../network/service.ts';
import { describeStatus } from './fetch.ts';
import type { WebPage } from './markdown.ts';

const Scraped = z.object({
  success: z.literal(true),
  data: z.object({
    markdown: z.string().nullish(),
    metadata: z.object({ title: z.string().nullish(), statusCode: z.number().nullish() }).nullish(),
  }),
});

export function hasCrw(settings: WebSettings): boolean {
  return settings.CRW_ENABLED && settings.CRW_BASE_URL !== undefined;
}

export function askCrw<Reply>(
  settings: WebSettings,
  { path, json }: { path: string; json: unknown },
  reply: z.ZodType<Reply>,
  signal: AbortSignal,
): Promise<Reply> {
  const service = {
    label: 'CRW',
    timeoutSecs: settings.CRW_TIMEOUT_SECS,
    whenRefused: 'Check CRW_API_TOKEN.',
  };
  const request = { url: settings.CRW_BASE_URL + path, headers: bearer(settings.CRW_API_TOKEN), json };
  return askService(service, request, reply, signal);
}

export async function renderInCrw(
  settings: WebSettings,
  url: URL,
  waitMs: number,
  signal: AbortSignal,
): Promise<WebPage> {
  const json = { url: url.href, formats: ['markdown'], renderJs: true, waitFor: waitMs };
  const { markdown, metadata } = (await askCrw(settings, { path: '/v1/scrape', json }, Scraped, signal)).data;
  const status = metadata?.statusCode ?? 200;
  if (status >= 400) throw new Problem(describeStatus(url, status));
  return { url: url.href, title: metadata?.title ?? '', markdown: markdown ?? '' };
}
