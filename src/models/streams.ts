import { createParser } from 'eventsource-parser';
import type { z } from 'zod';
import { isTooDeep, MAX_NESTING } from '../config/nesting.ts';
import { Broken, Refused } from './faults.ts';

const MAX_PLAIN_BODY_CHARS = 65_536;
const DRAIN_MS = 1000;

/**
 * Gives the data of each server-sent event. The SDKs' own readers hide keep-alive comments, and
 * yield nothing at all for an error sent as plain JSON under HTTP 200.
 */
export async function* serverEvents(response: Response, onLife: () => void): AsyncGenerator<string> {
  const ready: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data && ready.push(data) });
  let plainBody: string | undefined = '';
  for await (const text of texts(response, onLife)) {
    parser.feed(text);
    if (ready.length > 0) plainBody = undefined;
    else if (plainBody !== undefined && plainBody.length < MAX_PLAIN_BODY_CHARS) plainBody += text;
    yield* ready.splice(0);
  }
  const said = plainBody?.replace(/^:.*$/gm, '').trim();
  if (said && /^[[{]/.test(said) && !said.includes('"choices"')) throw new Refused(said.replace(/":\s+/g, '":'));
  if (said) throw new Broken('unreadable', said.slice(0, 2000));
}

/** Gives each whole line of a newline-delimited body. */
export async function* lines(response: Response, onLife: () => void): AsyncGenerator<string> {
  let rest = '';
  for await (const text of texts(response, onLife)) {
    const [first, ...others] = text.split('\n');
    const parts = [rest + first, ...others];
    rest = parts.pop() ?? '';
    yield* parts.filter((line) => line.trim());
  }
  if (rest.trim()) yield rest;
}

/** Reads JSON that a server sent. */
export function decode<T>(schema: z.ZodType<T>, json: string): T {
  try {
    const sent: unknown = JSON.parse(json);
    // A call's arguments may come inside it, and have their own limit.
    if (isTooDeep(sent, 2 * MAX_NESTING)) throw new Error('It is nested too deeply.');
    return schema.parse(sent);
  } catch (cause) {
    throw new Broken('unreadable', cause);
  }
}

async function* texts({ body }: Response, onLife: () => void): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  onLife();
  try {
    for await (const bytes of body?.values({ preventCancel: true }) ?? []) {
      onLife();
      yield decoder.decode(bytes, { stream: true });
    }
  } catch (cause) {
    throw new Broken('cut off', cause);
  } finally {
    if (body) void drain(body);
  }
}

/** A reader stops at the last event. Only a body read to its very end leaves the connection fit for the next request. */
async function drain(body: ReadableStream): Promise<void> {
  await Promise.allSettled([body.pipeTo(new WritableStream(), { signal: AbortSignal.timeout(DRAIN_MS) })]);
}
