import { OpenAI } from 'openai/client';
import type { Http } from './http.ts';
import { type Access, jsonHeaders } from './protocol.ts';
import { perAddress, sdkOptions } from './sdk.ts';

export function openAiClients(http: Http): (baseUrl: string) => OpenAI {
  const none = { adminAPIKey: null, organization: null, project: null, webhookSecret: null };
  return perAddress((baseUrl) => new OpenAI({ ...sdkOptions(http, baseUrl), ...none }));
}

/** A null takes the header away. */
export function openAiHeaders(access: Access) {
  return { authorization: null, 'x-api-key': null, ...jsonHeaders(access) };
}
