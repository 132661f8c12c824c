/** ChatGPT's sign-in service, for a scripted model that speaks Responses. Codes and refresh tokens work once. */
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const CODEX_CLIENT = 'app_EMoamEEZ73f0CkXaXp7hrann';
const RESOURCE = 'https://api.openai.com/v1';

/** Each access token that it issues becomes `model`'s only valid key. */
export async function startChatGptAuth(model: { key: string }) {
  const codes = new Map<string, { clientId: string; query: URLSearchParams }>();
  const refreshTokens = new Map<string, string>();

  const server = createServer(async (request, response) => {
    const [status, body] = grant(request.url, new URLSearchParams(await text(request)));
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const auth = {
    url: `http://127.0.0.1:${server.address().port}`,
    refreshes: 0,
    /** How long the next access token lasts. */
    lifeSecs: 3600,
    /** A status with which to answer every request. */
    failing: undefined as number | undefined,

    /** Does what the user's browser does with the link, and gives the address that it ends at. */
    approve(link: string): string {
      const query = new URL(link).searchParams;
      const missing = ['agent_name_hint', 'ext_agent_host_id', 'nonce', 'state', 'code_challenge'].find(
        (key) => !query.get(key),
      );
      if (missing) throw new Error(`The link has no ${missing}.`);
      const code = randomUUID();
      const clientId = `oaiapp_${codes.size}`;
      codes.set(code, { clientId, query });
      return `${query.get('redirect_uri')}?${new URLSearchParams({ code, state: query.get('state'), client_id: clientId })}`;
    },
    /** Tokens such as Codex's own sign-in leaves in a file. */
    codexTokens: () => issue(CODEX_CLIENT),
    revoke: () => refreshTokens.clear(),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };

  function issue(clientId: string, scope?: string) {
    const claims = {
      exp: Math.floor(Date.now() / 1000) + auth.lifeSecs,
      'https://api.openai.com/auth': { chatgpt_account_id: 'account-1' },
    };
    const refresh_token = `rt_${randomUUID()}`;
    model.key = `head.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.${randomUUID()}`;
    refreshTokens.set(refresh_token, clientId);
    return { access_token: model.key, refresh_token, expires_in: auth.lifeSecs, scope };
  }

  function grant(path: string, form: URLSearchParams): [number, object] {
    if (auth.failing) return [auth.failing, { error: 'temporarily_unavailable' }];
    const clientId = form.get('client_id');
    const placed =
      clientId === CODEX_CLIENT
        ? path === '/oauth/token'
        : path === '/api/accounts/oauth/token' && form.get('resource') === RESOURCE;
    if (!placed) return [400, { error: 'invalid_client' }];

    if (form.get('grant_type') === 'refresh_token') {
      auth.refreshes++;
      const token = form.get('refresh_token');
      const valid = refreshTokens.get(token) === clientId && refreshTokens.delete(token);
      return valid ? [200, issue(clientId)] : [401, { error: { code: 'refresh_token_reused' } }];
    }
    const approved = codes.get(form.get('code'));
    codes.delete(form.get('code'));
    const valid =
      approved?.clientId === clientId &&
      approved.query.get('redirect_uri') === form.get('redirect_uri') &&
      approved.query.get('code_challenge') === hash('sha256', form.get('code_verifier') ?? '', 'base64url');
    return valid ? [200, issue(clientId, approved.query.get('scope'))] : [400, { error: 'invalid_grant' }];
  }

  return auth;
}
