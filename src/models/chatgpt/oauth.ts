import { z } from 'zod';
import { Broken } from '../faults.ts';
import type { Http } from '../http.ts';

/** Where `holdfast login chatgpt` keeps its tokens. */
export const LOGIN_CREDENTIAL = 'chatgpt';
export const RESOURCE = 'https://api.openai.com/v1';

const CODEX_CLIENT_ID = 'app_EMoamEEZ73f0CkXaXp7hrann';
const TIMEOUT_MS = 30_000;

/** Our own sign-in has the `clientId` that OpenAI issued for it. One from a file is Codex's, and has an `accountId`. */
export const Tokens = z.object({
  access: z.string(),
  refresh: z.string(),
  expiresAt: z.number(),
  clientId: z.string().optional(),
  accountId: z.string().optional(),
});
export type Tokens = z.infer<typeof Tokens>;

const Grant = z.object({
  access_token: z.string(),
  refresh_token: z.string().optional(),
  expires_in: z.number().default(3600),
  scope: z.string().optional(),
});

export function storedTokens(stored: string | undefined): Tokens | undefined {
  return stored === undefined ? undefined : Tokens.parse(JSON.parse(stored));
}

/** Never cancelled with the task: the old token is spent as soon as the request arrives. */
export async function renew(http: Http, authBase: string, tokens: Tokens): Promise<Tokens> {
  const grant = await requestGrant(http, authBase, tokens.clientId, {
    grant_type: 'refresh_token',
    refresh_token: tokens.refresh,
  });
  return { ...tokens, access: grant.access, refresh: grant.refresh ?? tokens.refresh, expiresAt: grant.expiresAt };
}

export async function requestGrant(
  http: Http,
  authBase: string,
  clientId: string | undefined,
  form: Record<string, string>,
) {
  const url = `${authBase}${clientId ? '/api/accounts' : ''}/oauth/token`;
  const client: Record<string, string> = clientId
    ? { client_id: clientId, resource: RESOURCE }
    : { client_id: CODEX_CLIENT_ID };
  const init = {
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' },
    body: String(new URLSearchParams({ ...form, ...client })),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  const grant = await http.json(Grant, url, init).catch((fault) => {
    // A parser's complaint can quote the tokens.
    throw fault instanceof Broken && fault.how === 'unreadable' ? new Broken('unreadable') : fault;
  });
  const { access_token: access, refresh_token: refresh, scope } = grant;
  return { access, refresh, scope, expiresAt: Date.now() + grant.expires_in * 1000 };
}
