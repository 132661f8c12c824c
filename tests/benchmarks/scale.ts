/**
 * The same use at its usual size and at ten times that, each time on a new install. Nothing may grow faster than the
 * work, so no ratio should be above 10. Arguments choose among the dimensions.
 */
import { says, startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';
import { DIMENSIONS } from './scale/dimensions.ts';
import { measure } from './scale/measure.ts';

const USER = 1001;
const WARM_UPS = 3;

async function runAt(size: number, { prepare, work }) {
  const [model, telegram] = await Promise.all([startModel(), startTelegram()]);
  const service = prepareService({
    ...model.settings,
    TELEGRAM_TOKEN: telegram.token,
    TELEGRAM_API_ROOT: telegram.url,
    TELEGRAM_ALLOWED_USERS: USER,
    AGENT_MODEL_CONTEXT_WINDOW_TOKENS: 1_000_000,
    REMINDER_MAX_PER_PERSON: 1000,
  });
  const { client } = service;

  /** One task, with these replies from the model and then an answer. Throws unless every call and the task went well. */
  async function task(id: string, plays = [], body = {}) {
    const params = { id };
    const [latest] = await client.call('GET /conversations/:id/history', { params, query: { limit: 1 } });
    model.requests.length = 0;
    model.plays(...plays);
    await client.call('POST /conversations/:id/messages', { params, body: { text: 'Go on', ...body } });
    for await (const update of client.follow(id, { after: latest?.number })) {
      if (update.type === 'task_closed' && update.state === 'done') return;
      if (update.ok === false || ['task_closed', 'task_paused', 'retrying'].includes(update.type)) {
        throw new Error(`${JSON.stringify(update)} ${model.refusals}`);
      }
    }
  }

  try {
    model.script = () => says('Here is what I found. '.repeat(20));
    await service.start();
    const { id } = await client.call('POST /conversations');
    const world = { service, client, model, user: telegram.user(USER), task, id };
    for (let round = 0; round < WARM_UPS; round++) await task((await client.call('POST /conversations')).id);
    await prepare?.(world, size);
    return await measure(service, () => work(world, size));
  } finally {
    await service.dispose();
    await Promise.all([model.close(), telegram.close()]);
  }
}

const removeProgram = copyProgram();
try {
  const chosen = process.argv.slice(2);
  for (const [name, dimension] of Object.entries(DIMENSIONS)) {
    if (chosen.length > 0 && !chosen.includes(name)) continue;
    const [usual, tenfold] = [await runAt(dimension.usual, dimension), await runAt(dimension.usual * 10, dimension)];
    console.log(`${name}: ${dimension.describe(dimension.usual)}, then ten times that`);
    for (const [what, figure] of Object.entries(usual)) {
      const columns = [figure.toFixed(1), tenfold[what].toFixed(1), `×${(tenfold[what] / figure).toFixed(1)}`];
      console.log(`  ${what.padEnd(22)}${columns.map((column) => column.padStart(9)).join('')}`);
    }
  }
} finally {
  removeProgram();
}
