import { extname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import type { FileMessage, Part, SendResult, TextMessage } from '../../contracts/channel.ts';
import type { BotStore } from '../bot.ts';
import { withoutImages } from '../kit/markdown/images.ts';
import type { Marks } from '../kit/markdown/runs.ts';
import { isPicture } from '../kit/picture.ts';
import { type DingTalkApi, DingTalkError } from './api.ts';
import { GROUP, type RobotMessage } from './incoming.ts';

const TITLE_CHARS = 40;
const FLOOD_MS = 60_000;
const ROBOT_CODE = 'robot-code';

const People = z.array(z.string()).nullish();
const Receipt = z.object({
  processQueryKey: z.string().nullish(),
  flowControlledStaffIdList: People,
  invalidStaffIdList: People,
  filteredStaffIdList: People,
});

/** DingTalk joins a line to the next unless it ends in two spaces. */
export function defuse(text: string, marks: Marks): string {
  return text === '\n' && marks.length === 0 ? '  \n' : withoutImages(text, marks);
}

/** The title shows in notifications and in the list of chats. */
function markdownOf({ formatted }: Part) {
  const firstLine = /[^\s#>*`].*/.exec(formatted)?.[0].trimEnd() ?? '…';
  return { title: [...firstLine].slice(0, TITLE_CHARS).join(''), text: formatted };
}

/** DingTalk mentions only those whom a message's `at` names, and none here has one. */
export class Outgoing {
  readonly #api: DingTalkApi;
  readonly #store: BotStore;
  /** A session needs no permission and reaches outsiders too, but lasts only 90 minutes. */
  readonly #sessions = new Map<string, { webhook: string; untilMs: number }>();
  #robotCode?: string;

  constructor(api: DingTalkApi, store: BotStore) {
    this.#api = api;
    this.#store = store;
  }

  /** Keeps what a message tells of how to answer it. */
  async learn(address: string, message: RobotMessage): Promise<void> {
    const { robotCode, sessionWebhook: webhook, sessionWebhookExpiredTime: untilMs } = message;
    for (const [other, session] of this.#sessions) if (session.untilMs < Date.now()) this.#sessions.delete(other);
    if (webhook) this.#sessions.set(address, { webhook, untilMs });
    if (robotCode !== this.#robotCode) await this.#store.write(ROBOT_CODE, robotCode);
    this.#robotCode = robotCode;
  }

  async send(address: string, message: TextMessage | FileMessage): Promise<SendResult> {
    try {
      return await ('file' in message ? this.#sendFile(address, message.file) : this.#sendText(address, message.part));
    } catch (error) {
      if (error instanceof DingTalkError && error.isFinal) return { kind: 'refused', cause: error.message };
      throw error;
    }
  }

  async #sendText(address: string, part: Part): Promise<SendResult> {
    const markdown = markdownOf(part);
    const session = this.#sessions.get(address);
    if (session && session.untilMs > Date.now()) {
      if (await this.#api.answerSession(session.webhook, { msgtype: 'markdown', markdown }))
        return { kind: 'sent', ref: '' };
      this.#sessions.delete(address);
    }
    return this.#sendAsRobot(address, 'sampleMarkdown', markdown);
  }

  async #sendFile(address: string, file: FileMessage['file']): Promise<SendResult> {
    const type = isPicture(file) ? 'image' : 'file';
    const mediaId = await this.#api.upload(type, new File([await buffer(file.open())], file.name));
    if (type === 'image') return this.#sendAsRobot(address, 'sampleImageMsg', { photoURL: mediaId });
    const fileType = extname(file.name).slice(1).toLowerCase() || 'file';
    return this.#sendAsRobot(address, 'sampleFile', { mediaId, fileName: file.name, fileType });
  }

  async #sendAsRobot(address: string, msgKey: string, parameters: object): Promise<SendResult> {
    // An older app's robot has a code of its own.
    const robotCode = (await this.#store.read(ROBOT_CODE)) ?? this.#api.app.clientId;
    const message = { robotCode, msgKey, msgParam: JSON.stringify(parameters) };
    const answer = address.startsWith(GROUP)
      ? this.#api.call('/v1.0/robot/groupMessages/send', {
          ...message,
          openConversationId: address.slice(GROUP.length),
        })
      : this.#api.call('/v1.0/robot/oToMessages/batchSend', { ...message, userIds: [address] });

    const receipt = Receipt.parse(await answer);
    if (receipt.flowControlledStaffIdList?.length)
      return { kind: 'later', cause: 'DingTalk is limiting messages to this person.', afterMs: FLOOD_MS };
    if (receipt.invalidStaffIdList?.length || receipt.filteredStaffIdList?.length)
      return { kind: 'refused', cause: 'DingTalk does not let the app write to this person.' };
    return { kind: 'sent', ref: receipt.processQueryKey ?? '' };
  }
}
