import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { syncHeartbeat } from '../../src/reminders/heartbeat.ts';
import { useCore } from './core.ts';
import { newUser } from './people.ts';

const core = useCore();

test("the owner's checklist does not go to the bot's only user, once that is known to be someone else", async () => {
  const [ada, chat] = await newUser(core);
  await chat.hears(ada, 'Hello');
  await core.sql('update identities set admitted = true');
  await core.sql(`insert into bots (name, platform, policy) values ('telegram', 'telegram', '{}')`);
  writeFileSync(join(core.home, 'HEARTBEAT.md'), '- Has my salary come?');
  async function hearer() {
    await syncHeartbeat(core.tasks, core.home, core.settings());
    return (await core.sql(`select person_id from reminders where kind = 'heartbeat'`))[0].personId;
  }

  expect(await hearer()).toBe(core.owner.id);
  await core.sql('update people set login = null where id = $1', ada.id);
  expect(await hearer()).toBe(ada.id);
});
