/** How soon a conversation of 2,000 messages shows its end, in a browser with an empty cache, and what that fetched. */
import { chromium } from 'playwright-core';
import { calls, says, startModel } from '../fakes/model/index.ts';
import { chromiumPath } from '../harness/chromium.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';

const EXCHANGES = 1000;
const OPENINGS = 5;
const ANSWER = `## Result\n\n${'Some **prose** with `code` in it. '.repeat(12)}

| File | Lines |\n|---|--:|\n${'| main.py | 120 |\n'.repeat(4)}
\`\`\`python\n${'total = sum(len(line) for line in open("main.py"))\n'.repeat(8)}\`\`\``;

const REPEAT_EXCHANGE = `
  with copies as (select copy, gen_random_uuid() as task from generate_series(1, $2) copy)
  insert into events (conversation_id, number, task_id, body, words)
  select conversation_id, number + copy * event_count, task, body, words
  from events join conversations on id = conversation_id, copies where id = $1`;
const RECOUNT = 'update conversations set event_count = event_count * $2 where id = $1';

const removeProgram = copyProgram();
const model = await startModel();
const service = prepareService(model.settings);
const browser = await chromium.launch({ executablePath: chromiumPath });

try {
  await service.start();
  const { client, api } = service;
  const params = await client.call('POST /conversations');

  async function exchange(answer: string) {
    model.plays(calls('execute_command', { command: 'seq 100' }), says(answer));
    const { taskId } = await client.call('POST /conversations/:id/messages', { params, body: { text: 'Count' } });
    for await (const update of client.follow(params.id)) {
      if (update.type === 'task_closed' && update.taskId === taskId) break;
    }
  }
  // The first and the last are real, and those between are copies of the first's events.
  await exchange(ANSWER);
  await service.sql(REPEAT_EXCHANGE, params.id, EXCHANGES - 2);
  await service.sql(RECOUNT, params.id, EXCHANGES - 1);
  await exchange('The last answer.');

  const openings = [];
  for (let round = 0; round < OPENINGS; round++) {
    const page = await browser.newPage({ extraHTTPHeaders: { authorization: `Bearer ${api.token}` } });
    await page.goto(`${api.url}/c/${params.id}`, { waitUntil: 'commit' });
    const shown = await page.waitForFunction(() => {
      const last = [...document.querySelectorAll('.message')].at(-1);
      const inView = last?.textContent === 'The last answer.' && last.getBoundingClientRect().bottom < innerHeight;
      const bytes = performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0);
      return inView && { ms: performance.now(), bytes };
    });
    openings.push(await shown.jsonValue());
    await page.close();
  }

  const [{ count }] = await service.sql('select count(words) from events');
  console.log(`Milliseconds to open ${count} messages: ${openings.map(({ ms }) => Math.round(ms)).join(' ')}`);
  console.log(`KB on the wire by then, with the messages: ${Math.round(openings[0].bytes / 1000)}`);
} finally {
  await browser.close();
  await service.dispose();
  await model.close();
  removeProgram();
}
