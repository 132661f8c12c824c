// Which job a connection belongs to, and the record of where that job went.
import { appendFileSync, existsSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { NetworkSettings } from '../config/sections/network.ts';
import { isWrite } from '../contracts/egress.ts';
import { certificateFor } from '../sandbox/egress/authority.ts';
import type { Entry } from '../sandbox/egress/ledger.ts';
import type { Pass } from '../sandbox/egress/pass.ts';
import { textIfReadable, unless } from '../sandbox/errno.ts';
import { sizeOf } from '../sandbox/job-output.ts';
import { JobRecord } from '../sandbox/job-record.ts';
import { isSameSecret } from '../secrets/compare.ts';
import { Refusal } from './refusal.ts';

/** About 100,000 connections. */
const MAX_LEDGER_BYTES = 8 * 2 ** 20;

export interface Job extends Pass {
  /** A write is on disk when this returns, so that a loss of power cannot hide it. */
  note(entry: Entry): void;
  /** Before the command hears of it, since that may end it and have its record read. A full disk does not hold it up. */
  noteRefusal(attempt: Omit<Entry, 'outcome'>, refusal: Refusal): void;
}

export type Passes = ReturnType<typeof openPasses>;

export function openPasses(folder: string) {
  const contexts = new Map<string, Promise<SecureContext>>();
  let latest: NetworkSettings | undefined;

  function passOf({ headers }: IncomingMessage): Pass | undefined {
    const login = Buffer.from(headers['proxy-authorization']?.replace(/^basic /i, '') ?? '', 'base64').toString();
    const [, name, token = ''] = /^([\w-]+\.[\w-]+):(\w+)$/.exec(login) ?? [];
    const text = name && name.length < 200 && textIfReadable(join(folder, 'passes', name));
    const pass: Pass | undefined = text ? JSON.parse(text) : undefined;
    return pass && isSameSecret(token, pass.token) && !existsSync(join(pass.record, 'verdict')) ? pass : undefined;
  }

  return {
    /** The operator's, as the last job to connect had them. */
    settings: () => latest as NetworkSettings,

    jobOf(request: IncomingMessage): Job {
      const pass = passOf(request);
      if (!pass)
        throw new Refusal(407, 'Use the proxy with the login in $HTTPS_PROXY, which lasts as long as its command.');
      latest = pass.network;

      const ledger = new JobRecord(pass.record).connections;
      const isFull = () => sizeOf(ledger) > MAX_LEDGER_BYTES;
      const tooMany = new Refusal(429, 'This command has made too many connections.');
      if (pass.reach && isFull()) throw tooMany;

      function note(entry: Entry): void {
        // A request that is on record must get its answer there.
        if (entry.status || !isFull()) appendFileSync(ledger, `${JSON.stringify(entry)}\n`, { flush: isWrite(entry) });
        else if (pass?.reach && entry.outcome === 'made') throw tooMany;
      }
      function noteRefusal(attempt: Omit<Entry, 'outcome'>, refusal: Refusal): void {
        unless(['ENOENT', 'ENOSPC', 'EDQUOT'], () => note({ ...attempt, ...refusal.entry }));
      }
      return { ...pass, note, noteRefusal };
    },

    /** What the proxy poses as that host with. */
    contextFor(host: string): Promise<SecureContext> {
      const context =
        contexts.get(host) ?? certificateFor(folder, host).then((pem) => createSecureContext({ key: pem, cert: pem }));
      contexts.set(host, context);
      context.catch(() => contexts.delete(host));
      return context;
    },
  };
}
