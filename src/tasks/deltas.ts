import type { Delta } from '../contracts/events.ts';
import type { Logger } from '../contracts/logger.ts';
import { announce } from '../store/announcements.ts';
import type { Db } from '../store/database.ts';

const COALESCE_MS = 100;
// JSON can take six bytes for a character, and an announcement holds 8,000.
const MAX_CHARS = 1200;

export interface DeltaFeed extends Disposable {
  reply(turn: number, part: 'text' | 'reasoning', text: string): void;
  output(callId: string, latest: string): void;
}

/** Coalesces one activity's deltas. What is still unsent at its end is dropped, as an event then says it all. */
export function feedDeltas(db: Db, log: Logger, place: { conversationId: string; taskId: string }): DeltaFeed {
  const { conversationId, taskId } = place;
  const offsets = { text: 0, reasoning: 0 };
  const queue: Delta[] = [];
  let timer: NodeJS.Timeout | undefined;

  async function flush(): Promise<void> {
    for (let delta = queue.shift(); delta; delta = queue.shift()) {
      await announce(db, { topic: 'delta', conversationId, delta }).catch((error: unknown) =>
        log.debug({ err: error }, 'Dropped a delta'),
      );
    }
    timer = undefined;
  }

  function enqueue(delta: Delta): void {
    queue.push(delta);
    timer ??= setTimeout(flush, COALESCE_MS);
  }

  return {
    reply(turn, part, whole) {
      for (let start = 0; start < whole.length; start += MAX_CHARS) {
        const text = whole.slice(start, start + MAX_CHARS);
        const last = queue.at(-1);
        if (last?.type === 'reply_delta' && last.part === part && last.text.length + text.length <= MAX_CHARS) {
          last.text += text;
        } else {
          enqueue({ type: 'reply_delta', taskId, turn, part, offset: offsets[part], text });
        }
        offsets[part] += text.length;
      }
    },
    output(callId, latest) {
      queue.length = 0;
      enqueue({ type: 'output_delta', taskId, callId, latest: latest.slice(-MAX_CHARS).toWellFormed() });
    },
    [Symbol.dispose]() {
      queue.length = 0;
      clearTimeout(timer);
    },
  };
}
