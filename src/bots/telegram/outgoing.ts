import { Readable } from 'node:stream';
import { InputFile } from 'grammy';
import type { Button, FileMessage, Part, SendResult, TextMessage } from '../../contracts/channel.ts';
import { isBlank } from '../kit/markdown/runs.ts';
import { tooSoon } from '../kit/pacing.ts';
import { isGroup, placeAt } from './address.ts';
import { assertTelegramError, TelegramError } from './bot-api.ts';
import { megabytes } from './file-limits.ts';
import type { ChatLane } from './pacing.ts';
import { split } from './split.ts';
import type { Wire } from './wire.ts';

const MAX_CAPTION_LENGTH = 1024;
const BUTTONS_PER_ROW = 3;
/** A phone cuts off a longer label unless it has its row to itself. */
const SHORT_LABEL_CHARS = 20;
/** For a 429 that names no wait. */
const DEFAULT_FLOOD_MS = 5000;
const NO_LINK_PREVIEW = { link_preview_options: { is_disabled: true } };
const MARKUP_REFUSED = /entit(y|ies)|too.long|non-empty/i;
const PLAYS_AS_VOICE = /\.(ogg|mp3|m4a)$/;
/** A GIF would stop moving as a photo, and plays as a document. */
const SHOWS_AS_PHOTO = /\.(png|jpe?g|webp)$/i;
const MAX_PHOTO_BYTES = 10 * 2 ** 20;

type FileKind = 'document' | 'photo' | 'voice';
type Text = { text: string; parse_mode?: 'HTML' };

/** All that goes out to one chat or topic. */
export function outgoing({ api, log, timing, limits }: Wire, lane: ChatLane, address: string) {
  const topic = lane.topicAt(address);
  const { chatId, threadId } = placeAt(address);
  const to = { chat_id: chatId, message_thread_id: threadId };

  function send(message: TextMessage | FileMessage) {
    return lane.attempt(address, async () => {
      const waitMs = lane.bookMessage();
      if (waitMs > 0) return tooSoon(waitMs);
      const result = await verdictOn('file' in message ? sendFile(message) : sendText(message));
      // A new message clears typing, so that is due again at once.
      if (result.kind === 'sent') topic.typing.start(0);
      return result;
    });
  }

  async function edit(ref: string, { part, buttons }: TextMessage) {
    const args = { chat_id: chatId, message_id: Number(ref), reply_markup: keyboard(buttons), ...NO_LINK_PREVIEW };
    const look = lookOf(ref, { part, buttons });
    const write = async () => {
      if (topic.lastWritten === look) return ref;
      // An edit that fails may have landed all the same.
      topic.lastWritten = undefined;
      try {
        await paced(part, (text) => api.call('editMessageText', { ...args, ...text }, timing.requestMs));
      } catch (error) {
        assertTelegramError(error);
        if (!error.says(/message is not modified/)) throw error;
      }
      topic.lastWritten = look;
      return ref;
    };
    // Before its turn, so that an answer does not queue behind a status that has to wait.
    await lane.paceEdit();
    return lane.attempt(address, () => verdictOn(write()), lane.editFlood);
  }

  /** No text goes with it as a draft: while one shows, Telegram for Android lets the user send nothing. */
  async function showTyping() {
    if (lane.isBusy(address) || lane.typingFlood.leftMs > 0 || topic.typing.leftMs > 0) return;

    topic.typing.start(isGroup(chatId) ? timing.groupTypingMs : timing.typingIntervalMs);
    try {
      await lane.inTurn(address, () => api.call('sendChatAction', { ...to, action: 'typing' }, timing.typingMs));
    } catch (error) {
      if (error instanceof TelegramError && error.code === 429) lane.typingFlood.start(floodMs(error));
      log.debug({ err: error }, 'Typing was not shown.');
    }
  }

  /** Makes a request with the part's markup, and again with its plain text if Telegram refuses that. */
  async function paced<T>(part: Part, request: (text: Text) => Promise<T>) {
    await lane.pace();
    try {
      return await request({ text: part.formatted, parse_mode: 'HTML' });
    } catch (error) {
      assertTelegramError(error);
      if (error.code !== 400 || !error.says(MARKUP_REFUSED)) throw error;
      log.warn(`A message goes as plain text. ${error.message}`);
      return request({ text: part.plain });
    }
  }

  async function sendText({ part, buttons }: TextMessage) {
    const args = { ...to, reply_markup: keyboard(buttons), ...NO_LINK_PREVIEW };
    const sent = await paced(part, (text) => api.call('sendMessage', { ...args, ...text }, timing.requestMs));
    const ref = String(sent.message_id);
    topic.lastWritten = lookOf(ref, { part, buttons });
    return ref;
  }

  /** A caption too long to go with its file follows it. Another try then goes on from the request that failed. */
  async function sendFile({ file, caption = '' }: FileMessage) {
    const { uploadBytes } = limits;
    if (file.sizeBytes > uploadBytes) {
      const [size, limit] = [file.sizeBytes, uploadBytes].map(megabytes);
      throw new TelegramError(`${file.name} is ${size}, and Telegram lets bots send at most ${limit}.`, 413);
    }
    if (file.sizeBytes === 0) throw new TelegramError(`${file.name} is empty, and Telegram takes no empty file.`, 400);

    const parts = isBlank(caption) ? [] : split(caption);
    if (parts.length <= 1 && parts.every(({ plain }) => plain.length <= MAX_CAPTION_LENGTH)) {
      return upload(file, parts[0]);
    }

    const key = JSON.stringify([file.name, file.sizeBytes, caption]);
    if (topic.captioning?.key !== key) topic.captioning = { key, ref: await upload(file), partsSent: 0 };
    const progress = topic.captioning;
    for (const part of parts.slice(progress.partsSent)) {
      await sendText({ part });
      progress.partsSent++;
    }
    topic.captioning = undefined;
    return progress.ref;
  }

  async function upload(file: FileMessage['file'], caption?: Part) {
    const kind = kindOf(file);
    try {
      return await uploadAs(kind, file, caption);
    } catch (error) {
      assertTelegramError(error);
      // A picture may be too long or not decode, a group may forbid photos, and a person voice notes.
      if (kind === 'document' || error.code !== 400 || error.movedTo) throw error;
      return uploadAs('document', file, caption);
    }
  }

  async function uploadAs(kind: FileKind, file: FileMessage['file'], caption: Part = { formatted: '', plain: '' }) {
    // grammY puts the name into a header unquoted.
    const name = file.name.replace(/[\p{Cc};"\\/]/gu, '_');
    const sent = await paced<{ message_id: number }>(caption, async ({ text, parse_mode }) => {
      const bytes = Readable.from(file.open(), { objectMode: false });
      const input = new InputFile(bytes, name);
      const args = { ...to, caption: text || undefined, parse_mode };
      try {
        if (kind === 'voice') return await api.call('sendVoice', { ...args, voice: input }, timing.fileMs);
        if (kind === 'photo') return await api.call('sendPhoto', { ...args, photo: input }, timing.fileMs);
        return await api.call('sendDocument', { ...args, document: input }, timing.fileMs);
      } finally {
        bytes.destroy();
      }
    });
    return String(sent.message_id);
  }

  return { send, edit, showTyping };
}

async function verdictOn(sending: Promise<string>): Promise<SendResult> {
  try {
    return { kind: 'sent', ref: await sending };
  } catch (error) {
    assertTelegramError(error);
    const cause = error.message;
    if (error.movedTo) return { kind: 'moved', to: String(error.movedTo), cause };
    if (error.code === 429) return { kind: 'later', cause, afterMs: floodMs(error) };
    return { kind: error.isFinal ? 'refused' : 'later', cause };
  }
}

function kindOf({ name, sizeBytes, isVoice, isOriginal }: FileMessage['file']): FileKind {
  if (isVoice && PLAYS_AS_VOICE.test(name)) return 'voice';
  return !isOriginal && SHOWS_AS_PHOTO.test(name) && sizeBytes <= MAX_PHOTO_BYTES ? 'photo' : 'document';
}

const lookOf = (ref: string, { part, buttons = [] }: TextMessage) => JSON.stringify([ref, part.formatted, buttons]);

const floodMs = (error: TelegramError) => error.retryAfterMs ?? DEFAULT_FLOOD_MS;

function keyboard(buttons: Button[] = []) {
  if (buttons.length === 0) return undefined;
  const keys = buttons.map(({ label, data }) => ({ text: label, callback_data: data }));
  const perRow = buttons.some(({ label }) => label.length > SHORT_LABEL_CHARS) ? 1 : BUTTONS_PER_ROW;
  const rows = Map.groupBy(keys, (_, index) => Math.floor(index / perRow));
  return { inline_keyboard: [...rows.values()] };
}
