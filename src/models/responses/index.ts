import type { Http } from '../http.ts';
import { openAiClients, openAiHeaders } from '../openai-client.ts';
import type { Protocol } from '../protocol.ts';
import { responseOf } from '../sdk.ts';
import { serverEvents } from '../streams.ts';
import { readReply } from './read.ts';
import { renderRequest } from './render.ts';

export function openProtocol(http: Http): Protocol {
  const clientFor = openAiClients(http);
  return {
    async reply(attempt) {
      const { access, signal, onLife } = attempt;
      const body = renderRequest(attempt);
      const options = { signal, headers: openAiHeaders(access), body };
      const response = await responseOf(clientFor(access.baseUrl).post('/responses', options));
      return readReply(serverEvents(response, onLife), attempt, body.max_output_tokens ?? Infinity);
    },
  };
}
