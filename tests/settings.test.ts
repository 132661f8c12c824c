import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { createClient } from '../src/client/client.ts';
import { fails, says, startModel } from './fakes/model/index.ts';
import { startTelegram } from './fakes/telegram/index.ts';
import { prepareService } from './harness/service.ts';

const [model, telegram] = await Promise.all([startModel(), startTelegram()]);
const service = prepareService({}, { TELEGRAM_API_ROOT: telegram.url, GROQ_API_BASE: model.url });
const { call } = service.client;
const path = join(service.home, '.env');

const file = () => readFileSync(path, 'utf8');
const change = (body) => call('PATCH /settings', { body });
const byName = ({ sections }) => Object.fromEntries(sections.flatMap((it) => it.settings).map((it) => [it.name, it]));
const listed = async () => byName(await call('GET /settings'));
const refusal = (status, message) => ({ status, message: expect.stringContaining(message) });

beforeAll(() => service.start());
beforeEach(() => writeFileSync(path, ''));
afterAll(() => Promise.all([service.dispose(), model.close(), telegram.close()]));

test('a setting shows its value, its default and what sets it', async () => {
  await change({ PROMPT_MODE: 'minimal', SANDBOX_DISK_MB: '500' });
  const settings = await listed();

  expect(settings.PROMPT_MODE).toEqual({
    name: 'PROMPT_MODE',
    description: 'How much the system prompt says about how to work.',
    default: 'full',
    choices: ['full', 'minimal', 'none'],
    secret: false,
    value: 'minimal',
    origin: 'home',
    needsRestart: false,
    awaitsRestart: false,
  });
  expect(settings.SANDBOX_DISK_MB).toMatchObject({ value: '500', needsRestart: true, awaitsRestart: true });
  expect(settings.SANDBOX_MEMORY_MB).toMatchObject({ origin: null, needsRestart: true, awaitsRestart: false });
  expect(settings.HOLDFAST_PORT).toMatchObject({ origin: 'environment', locked: expect.stringContaining('outranks') });
  expect(settings.MODEL_PRICES__1__ROUTE.entry).toMatchObject({ family: 'MODEL_PRICES', index: 1 });
});

test('secrets are stored for the owner alone and never shown again', async () => {
  const answer = await change({ XAI_API_KEY: 'xai-very-secret', VLLM_API_BASE: 'http://me:pw7@gpu.test/v1' });

  expect(byName(answer).XAI_API_KEY).toMatchObject({ secret: true, origin: 'home' });
  expect(byName(answer).VLLM_API_BASE.value).toBe('http://me:[secret]@gpu.test/v1');
  expect(JSON.stringify([answer, await call('GET /setup')]) + service.log).not.toMatch(/very-secret|pw7/);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  await expect(change({ VLLM_API_BASE: 'http://me:[secret]@gpu.test/v2' })).rejects.toMatchObject(
    refusal(400, 'Type the password again'),
  );
});

test.each([
  [{ TASK_MAX_USD: 'lots' }, 'TASK_MAX_USD ("lots"): Use a number from'],
  [{ HOLDFAST_PORT: '9' }, 'HOLDFAST_PORT is set in the environment'],
  [{ HOLDFAST_HOME: '/elsewhere' }, 'HOLDFAST_HOME cannot be changed'],
  [{ NODE_OPTIONS: '--inspect' }, 'NODE_OPTIONS is not a setting.'],
  [{ AGENT_MODEL_ID: 'a\nSANDBOX_BACKEND=host' }, 'AGENT_MODEL_ID: Use one line of text.'],
  [{ XAI_API_KEY: '“curly”' }, 'XAI_API_KEY: Replace the curly quotes'],
])('%j is refused, and so is what came with it', async (bad, message) => {
  await expect(change({ PROMPT_MODE: 'none', ...bad })).rejects.toMatchObject(refusal(400, message));
  expect(file()).toBe('');
});

test('a file that was broken by hand is reported, and can be mended', async () => {
  writeFileSync(path, 'TASK_MAX_USD=lots\n');
  expect((await call('GET /settings')).problems).toEqual([expect.stringContaining('line 1: Use a number')]);
  expect((await change({ TASK_MAX_USD: '2' })).problems).toEqual([]);
});

test("a provider's key and model are saved only once the model has answered", async () => {
  const choice = { provider: 'groq', key: model.key };
  expect(await call('POST /setup/listings', { body: choice })).toEqual({ models: ['scripted'] });
  expect(await call('POST /setup/listings', { body: { ...choice, key: 'wrong-key' } })).toMatchObject({
    fault: { kind: 'BadKey', cause: 'Groq refused the key. Check GROQ_API_KEY.' },
  });

  const body = { ...choice, model: 'scripted' };
  model.plays(fails(402, { message: `No credit for ${model.key}` }), says('Hello.'));
  expect(await call('POST /setup/model', { body })).toMatchObject({
    fault: { kind: 'OutOfMoney', detail: expect.stringContaining('No credit for [secret]') },
  });
  expect(file()).toBe('');

  expect(await call('POST /setup/model', { body })).toMatchObject({ route: 'groq/scripted', answer: 'Hello.' });
  expect(file()).toBe(`GROQ_API_KEY=${model.key}\nAGENT_MODEL_PROVIDER=groq\nAGENT_MODEL_ID=scripted\n`);
  expect((await call('GET /session')).needsModel).toBe(false);
});

test('a compatible server gets one entry, however often it is set up', async () => {
  const body = { provider: 'openai-base', url: `${model.url}/`, model: 'scripted' };
  model.plays(says('One.'), says('Two.'));
  await call('POST /setup/model', { body: { ...body, key: model.key } });
  const saved = file();

  expect(await call('POST /setup/model', { body })).toMatchObject({ route: 'openai-base:local/scripted' });
  expect(file()).toBe(saved);
});

test("a bot's token is saved only if Telegram knows it", async () => {
  const connect = (token) => call('POST /setup/bot', { body: { token } });
  await expect(connect('half')).rejects.toMatchObject(refusal(400, 'Paste the whole token'));
  await expect(connect('1:unknown')).rejects.toMatchObject(refusal(422, 'Telegram does not know this token'));
  expect(await call('GET /bot')).toEqual({ configured: false });

  expect(await connect(telegram.token)).toEqual({ username: telegram.bot.username });
  expect(await call('GET /bot')).toEqual({ configured: true, username: telegram.bot.username });
});

test('a member can neither read nor change settings', async () => {
  const { code } = await call('POST /invitations', { body: { role: 'member' } });
  const { url } = service.api;
  const body = { code, name: 'Member', login: 'member', password: 'a long enough password' };
  const joined = await createClient({ url }).fetch('POST /accounts', { body });
  const headers = {
    cookie: joined.headers.get('set-cookie').split(';')[0],
    origin: url,
    'x-csrf-token': (await joined.json()).csrfToken,
  };
  const status = async (route) => {
    const [method, path] = route.split(' ');
    return (await fetch(`${url}/api/v1${path}`, { method, headers })).status;
  };

  expect(await status('POST /account/link-codes')).not.toBe(403);
  const reads = ['GET /settings', 'GET /setup'];
  const writes = ['PATCH /settings', 'POST /setup/listings', 'POST /setup/model', 'POST /setup/bot'];
  for (const route of [...reads, ...writes]) expect(await status(route), route).toBe(403);
});
