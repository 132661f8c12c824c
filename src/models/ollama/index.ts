import type { Http } from '../http.ts';
import { jsonHeaders, type Protocol } from '../protocol.ts';
import { lines } from '../streams.ts';
import { ollamaUrl } from './address.ts';
import { readReply } from './read.ts';
import { renderRequest } from './render.ts';

export function openProtocol(http: Http): Protocol {
  return {
    async reply(attempt) {
      const { access, signal, onLife } = attempt;
      const init = {
        method: 'POST',
        signal,
        headers: jsonHeaders(access),
        body: JSON.stringify(renderRequest(attempt)),
      };
      const response = await http.request(ollamaUrl(access.baseUrl, 'chat'), init);
      return readReply(lines(response, onLife), attempt);
    },
  };
}
