// Runs a watcher's command, as a job under its run's id.
import { HOLDFAST } from '../access/may.ts';
import { hostsFetchedBy } from '../access/permissions/fetched.ts';
import { grantedSecrets } from '../access/records/index.ts';
import { mayUse, rightsOfPeople } from '../access/rights.ts';
import { intentOf } from '../agent/calls/admission.ts';
import { reachOf } from '../agent/calls/guard.ts';
import type { AgentParts } from '../agent/parts.ts';
import { Problem } from '../contracts/problem.ts';
import { type CheckResult, settleCheck } from '../reminders/events/watchers.ts';
import { findRun, lockReminder, type Reminder } from '../reminders/rows.ts';
import { SandboxError } from '../sandbox/sandbox.ts';
import { patiently } from '../system/vigil.ts';
import { readChat } from '../tasks/index.ts';
import { excerpt } from '../text/markdown.ts';
import { quoted } from '../text/shell.ts';
import { reportJob } from '../tools/long-output.ts';
import { executeCommand } from '../tools/shell.ts';

const TIME_LIMIT_MS = 120_000;
const MAX_OUTPUT_BYTES = 256 * 1024;
const MAX_ERROR_BYTES = 800;
const MAX_FAILURE_CHARS = 900;
const SIGPIPE = 141;

type CheckParts = Pick<AgentParts, 'tasks' | 'sandbox' | 'permissions' | 'settings'>;

/**
 * Standard error, where progress meters go, counts only at a failure. A pipe fails if any part does, or a download that
 * failed would pass for a change. A part that `head` cut short has not failed.
 */
function scriptOf(command: string): string {
  return `errors=$(mktemp); bash -o pipefail -c ${quoted(command)} 2>"$errors"; status=$?
((status == ${SIGPIPE})) && status=0; ((status && $(wc -c <"$errors") > ${MAX_ERROR_BYTES})) && printf …
((status)) && tail -c ${MAX_ERROR_BYTES} "$errors"; rm -f "$errors"; exit $status`;
}

async function check(parts: CheckParts, watcher: Reminder, command: string, jobId: string, signal: AbortSignal) {
  const { tasks, sandbox, permissions, settings } = parts;
  const chat = await readChat(tasks, watcher.chatId);
  const { id, conversationId } = chat;
  const people = [watcher.personId, ...watcher.alsoFor];
  const workspace = sandbox.workspace(id);
  const rights = await rightsOfPeople(tasks, conversationId, people);
  const ruling = permissions.rule(intentOf(executeCommand, { command }, workspace), rights);
  if (!mayUse(rights, executeCommand) || ruling.action !== 'allow')
    return { failure: "This chat's profile or permission rules do not let that command run without asking." };

  const job = workspace.job(jobId);
  // The hosts in its command were approved with it, or typed by a person.
  const errand = {
    chat,
    tool: executeCommand.name,
    rights,
    people: async () => people,
    named: hostsFetchedBy(command),
  };
  const reach = await reachOf(tasks, parts, errand);
  const secrets = await grantedSecrets(tasks, settings(), id);
  await job.start({ command: scriptOf(command), timeoutMs: TIME_LIMIT_MS, interactive: false, reach, ...secrets });
  const end = await job.wait({ signal });
  if (end.kind !== 'exited' || end.exitCode !== 0) {
    const { text } = await reportJob(workspace, jobId, end);
    return { failure: excerpt(text, Math.max(0, text.length - MAX_FAILURE_CHARS)) };
  }

  const { head, totalBytes } = await job.output({ headBytes: MAX_OUTPUT_BYTES, tailBytes: 0 });
  if (totalBytes <= MAX_OUTPUT_BYTES) return { output: head };
  return {
    failure: `It printed more than ${MAX_OUTPUT_BYTES / 1024} KB. Have it print only what matters, or a checksum.`,
  };
}

function asFailure(error: unknown): CheckResult {
  if (error instanceof SandboxError || error instanceof Problem) return { failure: error.message };
  throw error;
}

export async function runCheck(parts: CheckParts, runId: string, signal: AbortSignal): Promise<void> {
  const { tasks, sandbox } = parts;
  const { run, reminder } = (await findRun(tasks, { id: runId })) ?? {};
  if (run?.state !== 'checking' || reminder?.source?.kind !== 'check') return;

  const { command } = reminder.source;
  const result = await patiently(() => check(parts, reminder, command, runId, signal)).catch(asFailure);
  await tasks.transact(HOLDFAST, async (change) => {
    const locked = await lockReminder(change, reminder.id);
    const now = locked && (await findRun(locked.chat, { id: runId }));
    if (locked && now?.run.state === 'checking') await settleCheck(locked.chat, now.reminder, now.run, result);
  });
  // A watcher would otherwise leave a record each minute.
  await sandbox.workspace(reminder.chatId).job(runId).forget();
}
