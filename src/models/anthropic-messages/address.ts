import type { Provider } from '../providers.ts';

/** This protocol's paths begin with `/v1`, which the address of a server that speaks several already ends in. */
export function anthropicRoot(baseUrl: string): string {
  return baseUrl.replace(/\/v1$/, '');
}

/** Compatible servers differ in which header they read the key from. Anthropic takes a bearer token for OAuth. */
export function anthropicHeaders({ key, dialect }: Provider): Record<string, string> {
  return {
    'anthropic-version': '2023-06-01',
    ...(key && { 'x-api-key': key }),
    ...(key && dialect !== 'anthropic' && { authorization: `Bearer ${key}` }),
  };
}
