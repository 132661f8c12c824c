import type { ListedSnapshot } from '../../contracts/api/projects.ts';
import type { Snapshot } from '../../contracts/projects.ts';
import { overlap } from '../../sandbox/projects/vetting.ts';
import { SandboxError } from '../../sandbox/sandbox.ts';
import type { Db } from '../../store/database.ts';
import { oneLine } from '../../text/markdown.ts';
import { grantable, projectsOf } from '../mounting.ts';
import type { ApiParts } from '../parts.ts';
import { Refusal } from '../refusal.ts';
import type { Router } from '../router.ts';

async function withRequests(db: Db, snapshots: Snapshot[]): Promise<ListedSnapshot[]> {
  const inputs = await db
    .selectFrom('inputs')
    .distinctOn('taskId')
    .select(['taskId', 'text'])
    .where((eb) => eb('taskId', '=', eb.fn.any(eb.val(snapshots.map(({ id }) => id)))))
    .orderBy('taskId')
    .orderBy('id')
    .execute();
  const requests = new Map(inputs.map(({ taskId, text }) => [taskId, oneLine(text)]));
  return snapshots.map((snapshot) => ({ ...snapshot, request: requests.get(snapshot.id) }));
}

export function projectRoutes(route: Router, { db, sandbox, log }: ApiParts): void {
  async function assureIdle(project: string): Promise<void> {
    function writesThere({ chatId }: { chatId: string }): boolean {
      const terms = projectsOf(sandbox).termsOf(chatId);
      return [terms?.project ?? [], terms?.write ?? []].flat().some((folder) => overlap(folder, project));
    }
    // Jobs first, since the end of one opens a task.
    const jobs = await db.selectFrom('backgroundJobs').selectAll().where('state', '=', 'running').execute();
    const tasks = await db.selectFrom('tasks').select('chatId').where('state', '=', 'open').execute();
    if (tasks.some(writesThere)) {
      throw new Refusal(409, 'A task is at work in this project. Stop it, or wait for its end.');
    }
    const job = jobs.find(writesThere);
    if (job) {
      const advice = 'Send /stop in its chat, or wait for its end.';
      throw new Refusal(409, `A background job is at work in this project: ${oneLine(job.command)}\n${advice}`);
    }
  }

  route('POST /sandbox/check', async ({ request: { caller }, body: { project, ...rest } }) => {
    try {
      grantable(sandbox, caller, { project, read: [], write: [], offline: false });
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
      const notice = `${error.message} The task gets an empty workspace of its own.`;
      return { sandbox: grantable(sandbox, caller, { ...rest, user: undefined, showsSecrets: undefined }), notice };
    }
    return { sandbox: grantable(sandbox, caller, { project, ...rest }) };
  });

  route('GET /snapshots', async ({ query: { project } }) =>
    withRequests(db, await projectsOf(sandbox).snapshotsOf(project).list()),
  );

  route('POST /snapshots/undo', async ({ person, body: { project, ...order } }) => {
    await assureIdle(project);
    const undone = await projectsOf(sandbox).snapshotsOf(project).undo(order);
    if (undone.saved)
      log.info({ personId: person.id, snapshot: undone.snapshot.id }, 'An admin undid changes to a project.');
    const [snapshot = undone.snapshot, earlier] = await withRequests(
      db,
      [undone.snapshot, undone.earlier ?? []].flat(),
    );
    return { ...undone, snapshot, earlier };
  });
}
