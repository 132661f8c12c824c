import { Readable } from 'node:stream';
import { InputFile } from 'grammy';
import type { Button, FileMessage, Part, SendResult, TextMessage } from '../../contracts/channel.ts';
import { assertTelegramError, TelegramError } from './bot-api.ts';
import { megabytes } from './incoming.ts';
import { isBlank } from './markdown/runs.ts';
import { split } from './markdown/split.ts';
import type { Lane } from './pacing.ts';
import type { Wire } from './wire.ts';

export const MAX_UPLOAD_BYTES = 50 * 1024 * 1024;

const MAX_CAPTION_LENGTH = 1024;
const BUTTONS_PER_ROW = 3;
/** For a 429 that names no wait. */
const DEFAULT_FLOOD_MS = 5000;
/** Drafts with one id grow into each other on screen. */
const DRAFT_ID = 1;
const NO_LINK_PREVIEW = { link_preview_options: { is_disabled: true } };
const MARKUP_REFUSED = /entit(y|ies)|too.long|non-empty/i;
const PLAYS_AS_VOICE = /\.(ogg|mp3|m4a)$/;

type Text = { text: string; parse_mode?: 'HTML' };

/** All that goes out to one chat. */
export class Outgoing {
  readonly #wire: Wire;
  readonly #lane: Lane;
  readonly #to: { chat_id: number };

  constructor(wire: Wire, lane: Lane, address: string) {
    this.#wire = wire;
    this.#lane = lane;
    this.#to = { chat_id: Number(address) };
  }

  send(message: TextMessage | FileMessage) {
    return this.#attempt(async () => {
      const ref = await ('file' in message ? this.#sendFile(message) : this.#sendText(message));
      // A new message clears typing and the draft, so the next preview is due at once.
      this.#lane.typing.start(0);
      this.#lane.drafting.start(0);
      return ref;
    });
  }

  edit(ref: string, { part, buttons }: TextMessage) {
    const { api, timing } = this.#wire;
    const args = { ...this.#to, message_id: Number(ref), reply_markup: keyboard(buttons), ...NO_LINK_PREVIEW };
    const look = lookOf(ref, { part, buttons });
    return this.#attempt(async () => {
      if (this.#lane.lastWritten === look) return ref;
      // An edit that fails may have landed all the same.
      this.#lane.lastWritten = undefined;
      try {
        await this.#paced(part, (text) => api.call('editMessageText', { ...args, ...text }, timing.requestMs));
      } catch (error) {
        assertTelegramError(error);
        if (!error.says(/message is not modified/)) throw error;
      }
      this.#lane.lastWritten = look;
      return ref;
    });
  }

  async preview(markdown = '') {
    const lane = this.#lane;
    const asDraft = !isBlank(markdown) && !lane.refusesDrafts;
    const cooldown = asDraft ? lane.drafting : lane.typing;
    if (lane.isBusy || lane.previewFlood.leftMs > 0 || cooldown.leftMs > 0) return;

    cooldown.start(this.#wire.timing.previewIntervalMs);
    try {
      await lane.inTurn(() => (asDraft ? this.#draft(markdown) : this.#type()));
    } catch (error) {
      if (error instanceof TelegramError && error.code === 429) lane.previewFlood.start(floodMs(error));
      this.#wire.log.debug({ err: error }, 'A preview was not shown.');
    }
  }

  async #draft(markdown: string) {
    const { api, timing } = this.#wire;
    const args = { ...this.#to, draft_id: DRAFT_ID, text: split(markdown).at(-1)?.formatted };
    try {
      await api.call('sendMessageDraft', { ...args, parse_mode: 'HTML' }, timing.previewMs);
    } catch (error) {
      assertTelegramError(error);
      // An older Bot API server does not know the method.
      if (error.code !== 400 && error.code !== 404) throw error;
      this.#lane.refusesDrafts = !error.says(MARKUP_REFUSED);
      if (!this.#lane.hasWaiting) await this.#type();
    }
  }

  async #type() {
    const { api, timing } = this.#wire;
    await api.call('sendChatAction', { ...this.#to, action: 'typing' }, timing.previewMs);
  }

  /** Runs requests in the chat's turn, and turns their outcome into a verdict. */
  #attempt(requests: () => Promise<string>) {
    const { flood } = this.#lane;
    return this.#lane.inTurn(async (): Promise<SendResult> => {
      const afterMs = flood.leftMs;
      if (afterMs > 0) return { kind: 'later', cause: "Telegram's flood limit for this chat has not passed.", afterMs };
      try {
        return { kind: 'sent', ref: await requests() };
      } catch (error) {
        assertTelegramError(error);
        if (error.code !== 429) return { kind: error.isFinal ? 'refused' : 'later', cause: error.message };
        flood.start(floodMs(error));
        return { kind: 'later', cause: error.message, afterMs: floodMs(error) };
      }
    });
  }

  /** Makes a request with the part's markup, and again with its plain text if Telegram refuses that. */
  async #paced<T>(part: Part, request: (text: Text) => Promise<T>) {
    await this.#lane.pace();
    try {
      return await request({ text: part.formatted, parse_mode: 'HTML' });
    } catch (error) {
      assertTelegramError(error);
      if (error.code !== 400 || !error.says(MARKUP_REFUSED)) throw error;
      this.#wire.log.warn(`A message goes as plain text. ${error.message}`);
      return request({ text: part.plain });
    }
  }

  async #sendText({ part, buttons }: TextMessage) {
    const { api, timing } = this.#wire;
    const args = { ...this.#to, reply_markup: keyboard(buttons), ...NO_LINK_PREVIEW };
    const sent = await this.#paced(part, (text) => api.call('sendMessage', { ...args, ...text }, timing.requestMs));
    const ref = String(sent.message_id);
    this.#lane.lastWritten = lookOf(ref, { part, buttons });
    return ref;
  }

  /** A caption too long to go with its file follows it. Another try then goes on from the request that failed. */
  async #sendFile({ file, caption = '' }: FileMessage) {
    if (file.sizeBytes > MAX_UPLOAD_BYTES) {
      const size = megabytes(file.sizeBytes);
      throw new TelegramError(`${file.name} is ${size}, and Telegram lets bots send at most 50 MB.`, 413);
    }
    if (file.sizeBytes === 0) throw new TelegramError(`${file.name} is empty, and Telegram takes no empty file.`, 400);

    const parts = isBlank(caption) ? [] : split(caption);
    if (parts.length <= 1 && parts.every(({ plain }) => plain.length <= MAX_CAPTION_LENGTH)) {
      return this.#upload(file, parts[0]);
    }

    const lane = this.#lane;
    const key = JSON.stringify([file.name, file.sizeBytes, caption]);
    if (lane.captioning?.key !== key) lane.captioning = { key, ref: await this.#upload(file), partsSent: 0 };
    const progress = lane.captioning;
    for (const part of parts.slice(progress.partsSent)) {
      await this.#sendText({ part });
      progress.partsSent++;
    }
    lane.captioning = undefined;
    return progress.ref;
  }

  async #upload(file: FileMessage['file'], caption?: Part) {
    if (!file.isVoice || !PLAYS_AS_VOICE.test(file.name)) return this.#uploadAs('document', file, caption);
    try {
      return await this.#uploadAs('voice', file, caption);
    } catch (error) {
      assertTelegramError(error);
      // A privacy setting of the receiver's.
      if (!error.says(/VOICE_MESSAGES_FORBIDDEN/)) throw error;
      return this.#uploadAs('document', file, caption);
    }
  }

  async #uploadAs(kind: 'document' | 'voice', file: FileMessage['file'], caption: Part = { formatted: '', plain: '' }) {
    const { api, timing } = this.#wire;
    // grammY puts the name into a header unquoted.
    const name = file.name.replace(/[\p{Cc};"\\/]/gu, '_');
    const sent = await this.#paced<{ message_id: number }>(caption, async ({ text, parse_mode }) => {
      const bytes = Readable.from(file.open(), { objectMode: false });
      const upload = new InputFile(bytes, name);
      const args = { ...this.#to, caption: text || undefined, parse_mode };
      try {
        if (kind === 'voice') return await api.call('sendVoice', { ...args, voice: upload }, timing.fileMs);
        return await api.call('sendDocument', { ...args, document: upload }, timing.fileMs);
      } finally {
        bytes.destroy();
      }
    });
    return String(sent.message_id);
  }
}

const lookOf = (ref: string, { part, buttons = [] }: TextMessage) => JSON.stringify([ref, part.formatted, buttons]);

const floodMs = (error: TelegramError) => error.retryAfterMs ?? DEFAULT_FLOOD_MS;

function keyboard(buttons: Button[] = []) {
  if (buttons.length === 0) return undefined;
  const keys = buttons.map(({ label, data }) => ({ text: label, callback_data: data }));
  const rows = Map.groupBy(keys, (_, index) => Math.floor(index / BUTTONS_PER_ROW));
  return { inline_keyboard: [...rows.values()] };
}
