// OAuth with no browser at hand: a sign-in is begun, and later finished with the address that it led to.
import { randomBytes } from 'node:crypto';
import {
  type AuthOptions,
  type AuthProvider,
  auth,
  createPrivateKeyJwtAuth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
} from '@modelcontextprotocol/client';
import { Problem } from '../../contracts/problem.ts';
import type { Remote } from './definition.ts';
import { SignInNeeded } from './faults.ts';
import type { Grant, GrantStore } from './grant.ts';

const REQUEST_TIMEOUT_MS = 20_000;

/** Lets the SDK work on `grant` in memory. */
function providerOver(grant: Grant, { oauth }: Remote): OAuthClientProvider {
  const { clientId, clientSecret, privateKey, algorithm, scope } = oauth;
  const isMachine = oauth.grant === 'client_credentials';
  const set = (change: Grant) => void Object.assign(grant, change);
  const configured = clientId ? { client_id: clientId, client_secret: clientSecret } : undefined;

  return {
    sdkLogger: {},
    redirectUrl: isMachine ? undefined : grant.redirectUrl,
    clientMetadataUrl: oauth.clientMetadataUrl,
    clientMetadata: {
      client_name: 'Holdfast',
      redirect_uris: grant.redirectUrl ? [grant.redirectUrl] : [],
      grant_types: isMachine ? ['client_credentials'] : ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      scope,
    },
    // A configured client stays bound to the issuer that it was first used with.
    clientInformation: () => (configured ? { ...configured, issuer: grant.client?.issuer } : grant.client),
    saveClientInformation: (client) => set({ client }),
    tokens: () => grant.tokens,
    saveTokens: (tokens) => set({ tokens }),
    discoveryState: () => grant.discovery,
    saveDiscoveryState: (discovery) => set({ discovery }),
    invalidateCredentials: (what) => set(what === 'client' ? { client: undefined } : { tokens: undefined }),
    codeVerifier: () => grant.pending?.verifier ?? '',
    // Only `beginSignIn` has someone to send to a browser.
    saveCodeVerifier() {},
    redirectToAuthorization() {},
    ...(isMachine && {
      prepareTokenRequest: (asked) =>
        new URLSearchParams({ grant_type: 'client_credentials', ...(asked && { scope: asked }) }),
    }),
    ...(clientId &&
      privateKey && {
        addClientAuthentication: createPrivateKeyJwtAuth({
          issuer: clientId,
          subject: clientId,
          privateKey,
          alg: algorithm,
        }),
      }),
  };
}

function optionsFor({ challenge, tokens }: Grant, { url, oauth }: Remote): AuthOptions {
  // More scope is asked for on top of what was granted.
  const scopes = [oauth.scope, challenge?.scope && tokens?.scope, challenge?.scope].join(' ').match(/\S+/g);
  return {
    serverUrl: url,
    skipIssuerMetadataValidation: !oauth.checkIssuer,
    scope: scopes ? [...new Set(scopes)].join(' ') : undefined,
    resourceMetadataUrl: challenge?.metadataUrl ? new URL(challenge.metadataUrl) : undefined,
    fetchFn: (address, init) => fetch(address, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }),
  };
}

/** Sends the stored token, and renews it where that needs nobody. */
export function bearerOf(store: GrantStore, remote: Remote): AuthProvider {
  let sent: string | undefined;
  return {
    async token() {
      sent = (await store.read()).tokens?.access_token;
      return sent;
    },
    async onUnauthorized({ response }) {
      const refused = sent;
      const { scope, resourceMetadataUrl } = extractWWWAuthenticateParams(response);
      const { tokens } = await store.change(async (grant) => {
        if (grant.tokens?.access_token !== refused) return;
        grant.challenge = { scope, metadataUrl: resourceMetadataUrl?.href };
        const canRenew = grant.tokens?.refresh_token || remote.oauth.grant === 'client_credentials';
        const outcome = canRenew && (await auth(providerOver(grant, remote), optionsFor(grant, remote)));
        // After a refresh that merely got no answer, the refresh token is still there for the next try.
        if (outcome === 'REDIRECT' && grant.tokens) throw new Problem('Its sign-in could not be renewed just now.');
        if (!outcome) grant.tokens = undefined;
      });
      if (!tokens) throw new SignInNeeded('It needs a sign-in.');
    },
  };
}

/** Returns the address at which the user signs in. */
export async function beginSignIn(store: GrantStore, remote: Remote, redirectUrl: string): Promise<string> {
  if (remote.oauth.grant === 'client_credentials')
    throw new Problem('It signs in by itself, with its own credentials.');
  let address = '';
  await store.change(async (grant) => {
    if (grant.redirectUrl !== redirectUrl) grant.client = undefined;
    const pending = { state: randomBytes(24).toString('base64url'), verifier: '' };
    Object.assign(grant, { redirectUrl, pending, discovery: undefined });
    const provider: OAuthClientProvider = {
      ...providerOver(grant, remote),
      state: () => pending.state,
      saveCodeVerifier(verifier) {
        pending.verifier = verifier;
      },
      redirectToAuthorization(url) {
        // It becomes a link in the web app.
        if (!/^https?:$/.test(url.protocol)) throw new Problem('Its sign-in page is not a web address.');
        address = url.href;
      },
    };
    await auth(provider, { ...optionsFor(grant, remote), forceReauthorization: true });
  });
  return address;
}

export async function finishSignIn(store: GrantStore, remote: Remote, answer: URLSearchParams): Promise<void> {
  const authorizationCode = answer.get('code');
  if (!authorizationCode)
    throw new Problem(`The sign-in was refused: ${answer.get('error_description') ?? answer.get('error')}`);
  await store.change(async (grant) => {
    const iss = answer.get('iss') ?? undefined;
    await auth(providerOver(grant, remote), { ...optionsFor(grant, remote), authorizationCode, iss });
    grant.pending = undefined;
  });
}
