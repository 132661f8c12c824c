import type { Selectable } from 'kysely';
import type { AssistantText, SettledCall, Turn, UserTurn } from '../contracts/transcript.ts';
import type { Db } from '../store/database.ts';
import { json, type Tables } from '../store/tables.ts';
import type { Conversation } from './conversations.ts';
import { takeUntold } from './reminders/untold.ts';
import type { Task } from './task-rows.ts';

export type Input = Selectable<Tables['inputs']>;

export interface Entry {
  number: number;
  taskId: string;
  turn: Turn;
}

export interface Transcript {
  entries: Entry[];
  /** A reply to this transcript must become this turn. */
  nextTurn: number;
}

/** What the model is to see. Undefined while a call has no result: some other attempt has moved the task on. */
export async function readTranscript(
  db: Db,
  { id: conversationId, firstTurn, summaryTurn }: Conversation,
): Promise<Transcript | undefined> {
  const rows = await db
    .selectFrom('turns')
    .leftJoin('calls', (join) =>
      join.onRef('calls.conversationId', '=', 'turns.conversationId').onRef('calls.turn', '=', 'turns.number'),
    )
    .select(['number', 'turns.taskId', 'body', 'calls.id', 'request', 'result'])
    .where('turns.conversationId', '=', conversationId)
    .where('number', '>=', firstTurn)
    .where('takenBack', '=', false)
    .where((eb) => eb.or([eb('keepsFrom', 'is', null), eb('number', '>=', summaryTurn ?? 0)]))
    .orderBy('number')
    .orderBy('position')
    .execute();

  const entries: Entry[] = [];
  let calls: SettledCall[] = [];
  let lastNumber = 0;
  for (const { number, taskId, body, id, request, result } of rows) {
    if (number !== lastNumber) {
      calls = [];
      const entry = { number, taskId, turn: body.role === 'user' ? body : { ...body, calls } };
      if (number === summaryTurn) entries.unshift(entry);
      else entries.push(entry);
      lastNumber = number;
    }
    if (!id || !request) continue;
    if (!result) return undefined;
    calls.push({ ...request, id, result });
  }
  return { entries, nextTurn: lastNumber + 1 };
}

function lastTurn(db: Db, conversationId: string) {
  return db.selectFrom('turns').where('conversationId', '=', conversationId).orderBy('number', 'desc').limit(1);
}

async function appendTurn(db: Db, task: Task, body: UserTurn): Promise<number> {
  const last = lastTurn(db, task.conversationId).select('number');
  const { number } = await db
    .insertInto('turns')
    .values((eb) => ({
      conversationId: task.conversationId,
      number: eb(eb.fn.coalesce(last, eb.lit(0)), '+', eb.lit(1)),
      taskId: task.id,
      body: json(body),
    }))
    .returning('number')
    .executeTakeFirstOrThrow();
  return number;
}

/** False if that number is taken, which means that the transcript is no longer the one the model saw. */
export async function insertTurn(
  db: Db,
  task: Task,
  number: number,
  body: UserTurn | AssistantText,
  keepsFrom?: number,
): Promise<boolean> {
  const inserted = await db
    .insertInto('turns')
    .values({ conversationId: task.conversationId, number, taskId: task.id, body: json(body), keepsFrom })
    .onConflict((conflict) => conflict.doNothing())
    .returning('number')
    .executeTakeFirst();
  return inserted !== undefined;
}

/** Tells the model something in Holdfast's own voice. */
export function notice(text: string): UserTurn {
  return { role: 'user', text: `[Holdfast] ${text}` };
}

export async function appendNotice(db: Db, task: Task, text: string): Promise<void> {
  await appendTurn(db, task, notice(text));
}

function inputsOf(db: Db, taskId: string) {
  return db.selectFrom('inputs').selectAll().where('taskId', '=', taskId).orderBy('id');
}

export function unreadInputs(db: Db, taskId: string): Promise<Input[]> {
  return inputsOf(db, taskId).where('turn', 'is', null).execute();
}

/** The first unread message from the person whom a task acts for, or from an admin. It answers a question, or overtakes an approval. */
export function unreadMessageFrom(db: Db, of: { taskId: string; personId: string }): Promise<Input | undefined> {
  const admins = db.selectFrom('people').select('id').where('role', '=', 'admin');
  return inputsOf(db, of.taskId)
    .where('turn', 'is', null)
    .where('kind', '=', 'message')
    .where((eb) => eb.or([eb('personId', '=', of.personId), eb('personId', 'in', admins)]))
    .executeTakeFirst();
}

function renderInput({ kind, author, text, attachments, fileNotes, createdAt }: Input): string {
  const time = `${createdAt.toDateString()} ${createdAt.toTimeString().split(' (')[0]}`;
  const notes = fileNotes ?? attachments?.map(({ name }) => `The attached file ${name} was not downloaded.`) ?? [];
  const stamp = kind === 'message' ? `[${time}]` : `[Holdfast, ${time}]`;
  return [
    `${stamp} ${author && kind === 'message' ? `${author}: ` : ''}${text}`,
    ...notes.map((note) => `[${note}]`),
  ].join('\n');
}

/** Gives inputs their place at the end of the transcript. */
export async function takeInputs(db: Db, task: Task, inputs: Input[]): Promise<void> {
  const reminded = inputs.length > 0 && (await takeUntold(db, task.conversationId));
  if (reminded) await appendNotice(db, task, reminded);
  for (const input of inputs) {
    const turn = await appendTurn(db, task, {
      role: 'user',
      text: [renderInput(input), input.supplement?.text].filter(Boolean).join('\n\n'),
      images: input.images ?? undefined,
    });
    await db.updateTable('inputs').set({ turn, images: null }).where('id', '=', input.id).execute();
  }
}

/** All that a task has read of its input. Empty for one that was opened only to compact. */
export async function requestOf(db: Db, taskId: string): Promise<string> {
  const inputs = await inputsOf(db, taskId).where('turn', 'is not', null).where('kind', '!=', 'report').execute();
  return inputs.map(renderInput).join('\n');
}

/** Without this, a task that is reopened after later ones would answer their request instead of its own. */
export async function restateIfMovedOn(db: Db, task: Task): Promise<void> {
  const last = await lastTurn(db, task.conversationId).select('taskId').executeTakeFirst();
  const request = await requestOf(db, task.id);
  if (last?.taskId === task.id || !request) return;

  const lead = 'An earlier request was cut short by a failure. Finish it now, without redoing what is done:';
  await appendNotice(db, task, `${lead}\n${request}`);
}
