import type { Logger } from '../../contracts/logger.ts';
import type { Change } from '../change.ts';

/** Puts the outline of a committed change in the log: ids and names, and nothing that anyone wrote. */
export function logEvents(log: Logger, happenings: Change['happenings']): void {
  for (const { place, what } of happenings) {
    const { taskId, chatId } = place;
    if (what.type === 'task_opened') log.info({ taskId, chatId }, 'Task opened');
    else if (what.type === 'task_paused') log.info({ taskId }, 'Task paused');
    else if (what.type === 'task_closed')
      log[what.state === 'failed' ? 'warn' : 'info']({ taskId }, `Task ${what.state}`);
    else if (what.type === 'step') log.debug({ taskId, route: what.route, ms: what.durationMs }, 'Step taken');
    else if (what.type === 'call_started') log.debug({ taskId, callId: what.callId, tool: what.tool }, 'Call started');
    else if (what.type === 'call_finished') log.debug({ taskId, callId: what.callId, ok: what.ok }, 'Call finished');
  }
}
