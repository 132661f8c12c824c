import { core } from './0001-core.ts';
import { reminders } from './0002-reminders.ts';
import { knowledge } from './0003-knowledge.ts';
import { kinds } from './0004-kinds.ts';
import { details } from './0005-details.ts';
import { flushes } from './0006-flushes.ts';
import { rights } from './0007-rights.ts';
import { spending } from './0008-spending.ts';
import { rewinds } from './0009-rewinds.ts';
import { inbox } from './0010-inbox.ts';
import { alerts } from './0011-alerts.ts';
import { requests } from './0012-requests.ts';
import { otherPrograms } from './0013-other-programs.ts';
import { outsideEvents } from './0014-outside-events.ts';
import { connections } from './0015-connections.ts';
import { botUsers } from './0016-bot-users.ts';
import { snoozedEvents } from './0017-snoozed-events.ts';

/** SQL by name, run in the order of the names. A released migration never changes: add another. */
export const migrations: Record<string, string> = {
  '0001-core': core,
  '0002-reminders': reminders,
  '0003-knowledge': knowledge,
  '0004-kinds': kinds,
  '0005-details': details,
  '0006-flushes': flushes,
  '0007-rights': rights,
  '0008-spending': spending,
  '0009-rewinds': rewinds,
  '0010-inbox': inbox,
  '0011-alerts': alerts,
  '0012-requests': requests,
  '0013-other-programs': otherPrograms,
  '0014-outside-events': outsideEvents,
  '0015-connections': connections,
  '0016-bot-users': botUsers,
  '0017-snoozed-events': snoozedEvents,
};
