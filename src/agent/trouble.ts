import { shorten } from '../client/markdown.ts';
import type { ModelError } from '../models/model.ts';
import type { Change } from '../tasks/change.ts';
import { lockTask, placeOfTask } from '../tasks/chats.ts';
import { setTrouble } from '../tasks/steps.ts';

const MAX_ATTEMPTS = 15;
const MAX_DETAIL_CHARS = 500;

/** Work that did not succeed, to be tried again after `retryInMs`, or not at all. Its message holds no content. */
export class Setback extends Error {
  override readonly name = 'Setback';
  readonly kind: string;
  readonly retryInMs?: number;

  constructor(kind: string, message: string, retryInMs?: number) {
    super(message);
    this.kind = kind;
    this.retryInMs = retryInMs;
  }
}

function backoffMs({ kind, retryAfterMs }: ModelError, attempts: number): number {
  const [firstMs, longestMs] = kind === 'RateLimited' ? [10_000, 120_000] : [1000, 30_000];
  return Math.max(500, retryAfterMs ?? Math.min(longestMs, firstMs * 2 ** (attempts - 1)));
}

/** Records why the model gave no reply, tells watchers of any wait, and decides on the next try. */
export async function reportTrouble(
  change: Change,
  taskId: string,
  error: ModelError,
  mask: (text: string) => string,
): Promise<Setback> {
  const task = await lockTask(change, taskId);
  if (task?.state !== 'open') return new Setback(error.kind, 'The task closed meanwhile.', 1);

  // Counted here and not by Temporal, whose count includes attempts lost to crashes.
  const attempts = (task.trouble?.attempts ?? 0) + 1;
  const exhausted = error.passing && attempts >= MAX_ATTEMPTS;
  const cause = mask(exhausted ? `${error.message} Gave up after ${attempts} tries.` : error.message);
  const detail = error.detail && shorten(mask(error.detail), MAX_DETAIL_CHARS);
  await setTrouble(change, task, { cause, detail, attempts });
  if (exhausted || !error.passing) return new Setback(error.kind, cause);

  const retryInMs = backoffMs(error, attempts);
  change.emit(placeOfTask(task), { type: 'retrying', cause, retryAt: new Date(Date.now() + retryInMs).toISOString() });
  return new Setback(error.kind, cause, retryInMs);
}
