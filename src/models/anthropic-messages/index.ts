import { Anthropic } from '@anthropic-ai/sdk/client';
import type { Http } from '../http.ts';
import type { Protocol } from '../protocol.ts';
import { perAddress, responseOf, sdkOptions } from '../sdk.ts';
import { serverEvents } from '../streams.ts';
import { anthropicHeaders, anthropicRoot } from './address.ts';
import { readReply } from './read.ts';
import { renderRequest } from './render.ts';

export function openProtocol(http: Http): Protocol {
  const ours = { webhookKey: null, streamIdleTimeout: null, openTelemetry: false } as const;
  const clientFor = perAddress((baseUrl) => new Anthropic({ ...sdkOptions(http, anthropicRoot(baseUrl)), ...ours }));
  return {
    async reply(attempt) {
      const { route, access, signal, onLife } = attempt;
      const { body, prefix } = renderRequest(attempt);
      // A null takes the header away.
      const headers = { authorization: null, 'x-api-key': null, ...anthropicHeaders(route.provider) };
      const response = await responseOf(clientFor(access.baseUrl).messages.create(body, { signal, headers }));
      return readReply(serverEvents(response, onLife), attempt, prefix);
    },
  };
}
