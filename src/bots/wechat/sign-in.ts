// A sign-in is a series of steps. All that the next one needs is in a ticket, so any process can take it.
import { z } from 'zod';
import { linkTo } from '../../access/linking.ts';
import { previewSettings, type Sources, saveSettings } from '../../config/save.ts';
import type { Settings } from '../../config/settings.ts';
import type { SignInStep } from '../../contracts/api/wechat.ts';
import { Problem } from '../../contracts/problem.ts';
import type { Db } from '../../store/database.ts';
import { causeOf, pause } from '../kit/waiting.ts';
import { botStore } from '../store.ts';
import { storeKeys } from './account.ts';
import { ifTrusted, isTimeout, POLL_MS, request } from './ilink.ts';

const MOST_CODES = 3;
const SHORTEST_POLL_MS = 1000;
const ENABLED = { WECHAT_ENABLED: 'true' };

const Ticket = z.object({
  state: z.enum(['waiting', 'scanned', 'needs_digits']),
  qr: z.string(),
  code: z.string(),
  codesShown: z.number(),
  host: z.string().optional(),
  /** Sent with each poll until WeChat has judged them. */
  digits: z.string().optional(),
});
type Ticket = z.infer<typeof Ticket>;

const Code = z.object({ qrcode: z.string(), qrcode_img_content: z.string() });
const Status = z.looseObject({ status: z.string(), redirect_host: z.string().optional() });
const Confirmed = z.object({
  bot_token: z.string().min(1),
  ilink_bot_id: z.string().min(1),
  ilink_user_id: z.string().optional(),
  baseurl: z.string().optional(),
});
type Confirmed = z.infer<typeof Confirmed>;

async function newCode(root: string, codesShown: number, signal: AbortSignal): Promise<Ticket> {
  if (codesShown >= MOST_CODES) throw new Problem('The code ran out before the sign-in was finished. Start again.');
  const code = Code.parse(await request(root, 'get_bot_qrcode?bot_type=3', { body: { local_token_list: [] }, signal }));
  return { state: 'waiting', qr: code.qrcode_img_content, code: code.qrcode, codesShown: codesShown + 1 };
}

/** Waits for news of the code, but for less than a minute. */
async function follow(root: string, ticket: Ticket, signal: AbortSignal): Promise<Ticket | Confirmed> {
  const query = new URLSearchParams({ qrcode: ticket.code, ...(ticket.digits && { verify_code: ticket.digits }) });
  const breath = pause(SHORTEST_POLL_MS, signal);
  const answer = await request(ifTrusted(ticket.host, root) ?? root, `get_qrcode_status?${query}`, {
    deadlineMs: POLL_MS,
    signal,
  }).catch((error: unknown) => (isTimeout(error) ? { status: 'wait' } : Promise.reject(error)));

  const { status, redirect_host } = Status.parse(answer);
  if (status === 'confirmed') return Confirmed.parse(answer);
  if (status === 'expired') return newCode(root, ticket.codesShown, signal);
  if (status === 'need_verifycode') return { ...ticket, state: 'needs_digits', digits: undefined };
  if (status === 'verify_code_blocked') throw new Problem('The number was wrong too often. Try again later.');
  if (status === 'binded_redirect') throw new Problem('WeChat says that this account is connected already.');
  if (status === 'scaned' && ticket.state !== 'scanned') return { ...ticket, state: 'scanned', digits: undefined };

  await breath;
  if (status === 'scaned_but_redirect') return { ...ticket, state: 'scanned', host: `https://${redirect_host}` };
  return ticket.digits
    ? { ...ticket, state: 'scanned', digits: status === 'scaned' ? undefined : ticket.digits }
    : ticket;
}

function readTicket(text: string): Ticket {
  try {
    return Ticket.parse(JSON.parse(Buffer.from(text, 'base64url').toString()));
  } catch {
    throw new Problem('That is not the ticket of a sign-in. Start again without one.');
  }
}

export interface SignInParts {
  db: Db;
  settings: Settings;
  sources: Sources;
  /** Whoever scans the code is linked to this account. */
  personId: string;
}

async function finish({ db, settings, sources, personId }: SignInParts, confirmed: Confirmed): Promise<SignInStep> {
  const { bot_token: token, ilink_bot_id: botId, ilink_user_id: userId, baseurl: baseUrl } = confirmed;
  await db.transaction().execute(async (tx) => {
    if (userId) await linkTo(tx, { channel: 'wechat', externalId: userId, address: userId }, personId);
    await storeKeys(botStore(tx, 'wechat'), { botId, token, baseUrl });
  });
  if (!settings.WECHAT_ENABLED) saveSettings(sources, ENABLED);
  return { state: 'done' };
}

/** With no ticket, it starts one. */
export async function signInStep(
  parts: SignInParts,
  { ticket, digits }: { ticket?: string; digits?: string },
  signal: AbortSignal,
): Promise<SignInStep> {
  const root = parts.settings.WECHAT_API_ROOT;
  // If the channel cannot be turned on, that is better said before the scan.
  if (!ticket && !parts.settings.WECHAT_ENABLED) previewSettings(parts.sources, ENABLED);
  const before = ticket ? { ...readTicket(ticket), ...(digits && { digits }) } : undefined;
  const next = await (before ? follow(root, before, signal) : newCode(root, 0, signal)).catch((error: unknown) => {
    if (error instanceof Problem) throw error;
    if (signal.aborted) throw new Problem('The sign-in was broken off.');
    const cause = error instanceof z.ZodError ? 'Its answer lacks a part.' : causeOf(error);
    throw new Problem(`The sign-in to WeChat failed. ${cause}`);
  });
  if ('bot_token' in next) return finish(parts, next);
  return { state: next.state, qr: next.qr, ticket: Buffer.from(JSON.stringify(next)).toString('base64url') };
}
