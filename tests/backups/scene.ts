// The unfinished work that is backed up, and what a restored service must make of it. The backups of released
// versions hold this very scene, so it may grow only in ways that they still pass.
import { calls, type ModelRequest, says } from '../fakes/model/index.ts';
import type { FakeTelegram } from '../fakes/telegram/index.ts';
import type { Service } from '../harness/service.ts';
import { until } from '../harness/wait.ts';

export const CAST = { commander: 2001, asker: 2002, watcher: 2003 };

const FOREVER = 'echo ran >> ledger; sleep 3600';
const OPENINGS = {
  Command: calls('execute_command', { command: FOREVER }),
  Ask: calls('ask_user', { question: 'Which colour?', options: ['Red', 'Blue'] }),
  Watch: calls('execute_command', { command: FOREVER, background: true }),
};

/** The model begins what was asked for, and from then on repeats the last thing that it heard. */
export function script({ messages }: ModelRequest) {
  // On a machine whose sandbox has other limits than the backup's had, a briefing on those comes last.
  const heard = messages.findLast(({ text }) => !text.startsWith('[Holdfast] # '));
  if (messages.length > 1) return says(`Heard: ${heard.text}`);
  return OPENINGS[/Command|Ask|Watch/.exec(messages[0].text)[0]];
}

export async function ledgerOf(service: Service, user: number) {
  const [{ id }] = await service.sql('select id from chats where address = $1', `${user}`);
  return service.readFile(id, 'ledger');
}

/** Leaves a command running, a question open, and a background job running after its task. */
export async function setScene(service: Service, telegram: FakeTelegram) {
  telegram.user(CAST.commander).says('Command');
  telegram.user(CAST.asker).says('Ask');
  telegram.user(CAST.watcher).says('Watch');
  await telegram.user(CAST.asker).sees('Which colour?');
  await telegram.user(CAST.watcher).sees('Heard: Started job');
  for (const user of [CAST.commander, CAST.watcher]) await until('a command runs', () => ledgerOf(service, user));
  await until(
    'all is sent',
    async () => (await service.sql("select from outbox where state = 'pending'")).length === 0,
  );
}
