import { checklist } from '../../client/wording.ts';
import type { Db } from '../../store/database.ts';
import { runningJobsOf } from '../../tasks/background-jobs.ts';
import { describeChild } from '../../tasks/children/report.ts';
import { liveChildrenOf } from '../../tasks/children/tree.ts';
import { requestOf } from '../../tasks/transcript.ts';
import { clip } from '../as-text.ts';
import { bullets, describeRules } from '../prompt.ts';
import type { Situation } from '../situation.ts';

/** What must not depend on a summary being right, read from the records. */
export async function restateState(
  db: Db,
  { task, conversation }: Situation,
  maxRequestChars: number,
): Promise<string[]> {
  const request = await requestOf(db, task.id);
  const jobs = await runningJobsOf(db, task.chatId);
  const children = await liveChildrenOf(db, task.id);
  return [
    request ? `The request that you are working on:\n${clip(request, maxRequestChars)}` : [],
    task.todos?.length ? `Your todos:\n${checklist(task.todos)}` : [],
    jobs.length
      ? `Background jobs that are running:\n${bullets(jobs.map(({ id, command }) => `${id}: ${clip(command, 200)}`))}`
      : [],
    children.length ? `Still working for you:\n${bullets(children.map(describeChild))}` : [],
    conversation.rules.length ? describeRules(conversation.rules) : [],
  ].flat();
}
