import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { calls, fails, held, type ScriptedModel, says, startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import { prepareService, type Service } from '../harness/service.ts';
import { awaitFile } from '../harness/stack.ts';
import { temporal } from '../harness/temporal.ts';
import { openTerminal } from '../harness/terminal.ts';

let model: ScriptedModel;
let service: Service;

beforeEach(async () => {
  model = await startModel();
  service = prepareService(model.settings);
});

afterEach(async () => {
  await service.dispose();
  await model.close();
});

test.for(['version', '--version'])('%s prints the version', async (word) => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  expect(await service.command(word)).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test('run starts a service of its own, prints the answer, and leaves nothing behind', async () => {
  model.plays(
    calls('execute_command', { command: 'echo $((6*7)) > answer.txt' }),
    calls('send_file_to_user', { path: 'answer.txt' }),
    says('It is 42.'),
  );

  const { code, stdout, stderr } = await service.command('run', '--no-project', 'Work', 'it out');

  expect([code, stdout]).toEqual([0, 'It is 42.\n']);
  expect(stderr).toMatch(
    /^> echo \$\(\(6\*7\)\) > answer.txt\n> send_file_to_user answer.txt\nSaved \S+\nChanged: answer.txt\n$/,
  );
  expect(readFileSync(/Saved (\S+)/.exec(stderr)[1], 'utf8')).toBe('42\n');
  expect(existsSync(`${service.home}/holder.json`)).toBe(false);

  // With no service, tasks are read from the database.
  const list = await service.command('tasks');
  expect(list).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringMatching(/\n\w{8} {2}done .* Work it out\n$/),
  });
  await expect.poll(service.processes).toEqual([]);
});

test('a service that a terminal started takes the daily backup before it ends', async () => {
  const reply = held(says('Done.'));
  model.plays(reply);
  const running = service.command('run', '--no-project', 'Work');
  await reply.reached;
  await service.sql(`update people set created_at = now() - interval '1 day'`);
  reply.release();

  expect(await running).toMatchObject({ code: 0, stdout: 'Done.\n' });
  await expect.poll(service.processes).toEqual([]);
  expect(readdirSync(`${service.home}/backups`)).toEqual(['.lock', expect.stringMatching(/^daily-.*\.tar\.gz$/)]);
});

test('a task outlives the terminal that started its service, and serve takes both over', async () => {
  const reply = held(says('Still here.'));
  model.plays(reply);
  const terminal = openTerminal(service, ['--no-project', 'Take your time']);
  await reply.reached;
  terminal.close();
  await terminal.exited;

  const attached = service.command('attach');
  await service.start();
  reply.release();
  expect(await attached).toMatchObject({ code: 0, stdout: 'Still here.\n' });
  const [{ id }] = await service.sql('select id from tasks order by created_at desc');
  expect(await service.command('attach', id.slice(0, 8))).toMatchObject({ code: 0, stdout: 'Still here.\n' });
  expect(service.processes().filter(({ command }) => command.includes('on-demand'))).toEqual([]);
});

test('run goes through the running service, and its exit code says how the task ended', async () => {
  await service.start();
  const never = held(says('Never.'));
  model.plays(calls('ask_user', { question: 'Which?' }), says('Mine.'), fails(401), never);

  expect(await service.command('run', '--no-project', 'Hi')).toMatchObject({ code: 0, stdout: 'Mine.\n' });
  expect(model.requests.at(-1).messages.at(-1).text).toContain('Nobody is here to answer.');
  expect(await service.command('run', '--no-project', 'Hi')).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('holdfast config set OPENAI_BASE_PROVIDERS__1__API_KEY'),
  });

  const interrupted = service.command('run', '--no-project', 'Hi');
  await never.reached;
  interrupted.process.kill('SIGINT');
  expect(await interrupted).toMatchObject({ code: 130, stdout: '' });
  model.plays(calls('execute_command', { command: awaitFile('go'), background: true }), says('Started.'));
  model.script = () => says('It ended.');
  // Within the same second, the same words would be the request that is held.
  const waiting = service.command('run', '--no-project', 'Start a job');
  await once(waiting.process.stdout, 'data');
  const [{ chat_id: chatId }] = await service.sql('select chat_id from background_jobs');
  writeFileSync(`${service.home}/workspaces/${chatId}/go`, '');
  expect(await waiting).toMatchObject({ code: 0, stdout: 'Started.\nIt ended.\n' });
  expect(await service.sql('select state from tasks order by created_at limit 3')).toEqual(
    ['done', 'failed', 'stopped'].map((state) => ({ state })),
  );
});

test('commands run when the program and its home are in one private folder, as under /root', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-private-'));
  cpSync(dirname(process.env.PROGRAM_UNDER_TEST), join(folder, 'program'), { recursive: true });
  vi.stubEnv('PROGRAM_UNDER_TEST', join(folder, 'program/dist'));
  await service.dispose();
  service = prepareService(model.settings, {}, folder);
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));

  await service.start();
  model.plays(calls('execute_command', { command: 'echo $((6 * 7))' }), says('Done.'));
  await service.command('run', '--no-project', 'Multiply');
  expect(model.requests.at(-1).messages.at(-1).text).toBe('42\n[Exit code 0.]');
});

test('the Settings page knows what a flag of serve has set, and does not pretend to change it', async () => {
  await service.start('0');
  const { sections } = await service.client.call('GET /settings');
  expect(sections[0].settings.find(({ name }) => name === 'HOLDFAST_PORT').origin).toBe('flag');
  await expect(service.client.call('PATCH /settings', { body: { HOLDFAST_PORT: '9' } })).rejects.toThrow(
    'HOLDFAST_PORT is set on the command line',
  );
});

test('a second serve on the same home says who holds it', async () => {
  await service.start();
  const { code, stderr } = await service.command('serve');

  expect(code).toBe(1);
  expect(stderr).toContain(`is in use by \`holdfast serve\` (process ${service.pid}, at ${service.api.url})`);
  expect((await service.health()).ok).toBe(true);
});

test('with migrations at start switched off, serve asks for holdfast migrate', async () => {
  service.configure({ DATABASE_MIGRATE_ON_STARTUP: false });

  expect(await service.command('serve')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Run `holdfast migrate`.'),
  });
  expect(await service.command('Hi there')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^The service did not start.*Run `holdfast migrate`/s),
  });
  expect(await service.command('migrate')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Applied 0001-core/),
  });
  expect(await service.command('migrate')).toMatchObject({ code: 0, stdout: 'The database is up to date.\n' });
  await service.start();

  await service.sql(`insert into migrations (name) values ('9999-future')`);
  await service.stop();
  expect(await service.command('serve')).toMatchObject({ code: 1, stderr: expect.stringContaining('newer Holdfast') });
});

test("serve uses the operator's own Postgres and Temporal, and several migrate at once", async ({ onTestFinished }) => {
  await service.start();
  await service.sql('create database other');
  const DATABASE_URL = `postgres://holdfast@localhost/other?host=${service.home}/postgres`;
  const other = prepareService({
    ...model.settings,
    DATABASE_URL,
    TEMPORAL_ADDRESS: service.temporalAddress(),
    TEMPORAL_NAMESPACE: 'missing',
  });
  onTestFinished(other.dispose);

  const migrations = await Promise.all([1, 2, 3].map(() => other.command('migrate')));
  expect(migrations.map(({ stdout }) => stdout.split(' ')[0]).sort()).toEqual(['Applied', 'The', 'The']);
  expect(await other.command('serve')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE.'),
  });

  // The first service goes on in the same namespace, and takes none of this one's work.
  other.configure({ TEMPORAL_NAMESPACE: 'default' });
  model.plays(says('Elsewhere.'));
  expect(await other.command('run', '--no-project', 'Hi')).toMatchObject({ code: 0, stdout: 'Elsewhere.\n' });

  // A namespace has room for three lists of keywords, so this one refuses ours.
  await temporal(service, 'operator', 'namespace', 'create', '--namespace', 'full');
  const lists = ['A', 'B', 'C'].flatMap((name) => ['--name', name, '--type', 'KeywordList']);
  await temporal(service, 'operator', 'search-attribute', 'create', '--namespace', 'full', ...lists);
  other.configure({ TEMPORAL_NAMESPACE: 'full', LOG_LEVEL: 'warn' });
  model.plays(says('Unsearchable.'));
  expect(await other.command('run', '--no-project', 'Hi')).toMatchObject({ stdout: 'Unsearchable.\n' });
  expect(readFileSync(`${other.home}/logs/holdfast.log`, 'utf8')).toMatch(
    /^.*does not take our search attributes.*\n$/,
  );

  const count = (asking) => asking.command('temporal', 'workflow', 'count', '--query', 'WorkflowType="task"');
  await expect.poll(() => count(other)).toMatchObject({ code: 0, stdout: 'Total: 1\n', stderr: '' });
  expect(await count(service)).toMatchObject({ code: 0, stdout: 'Total: 1\n', stderr: '' });

  // The cluster's UI, on a port as in Compose, is behind our sign-in.
  const ui = createServer((caller) => pipeline(caller, connect(`${service.home}/temporal/ui.sock`), caller, () => {}));
  onTestFinished(() => void ui.close());
  await once(ui.listen(0, '127.0.0.1'), 'listening');
  other.configure({ TEMPORAL_UI_ADDRESS: `127.0.0.1:${ui.address().port}` });
  await other.start();
  const page = (headers) =>
    fetch(`${other.api.url}/temporal/`, { headers, redirect: 'manual' }).then((answer) => answer.text());
  expect(await page({ authorization: `Bearer ${other.api.token}` })).toContain('/temporal/_app/');
  expect(await page({})).not.toContain('/temporal/_app/');
  await other.stop();

  const third = prepareService({ DATABASE_URL, TEMPORAL_ADDRESS: service.temporalAddress() });
  onTestFinished(third.dispose);
  expect(await third.command('serve')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('belongs to another home folder'),
  });
}, 180_000);

test('a wrong setting or a taken port ends serve with the fix, and leaves nothing behind', async ({
  onTestFinished,
}) => {
  service.configure({ TELEGRAM_ALLOWED_USERS: '@someone' });
  expect(await service.command('serve')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('TELEGRAM_ALLOWED_USERS'),
  });

  const taken = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void taken.close());
  await once(taken, 'listening');
  service.configure({ TELEGRAM_ALLOWED_USERS: '' });
  const { code, stderr } = await service.command('serve', '--port', `${taken.address().port}`);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Check HOLDFAST_HOST and HOLDFAST_PORT.')]);
  expect(service.processes()).toEqual([]);
});

test('a bot with an empty allow-list admits nobody, and says so', async ({ onTestFinished }) => {
  const telegram = await startTelegram();
  onTestFinished(telegram.close);
  service.configure({ TELEGRAM_TOKEN: telegram.token, TELEGRAM_API_ROOT: telegram.url });
  await service.start();

  const user = telegram.user(1001);
  user.says('Hi');
  await user.sees('Your id is 1001');
  expect(service.log).toContain('TELEGRAM_ALLOWED_USERS is empty, so the bot admits nobody.');
  expect(model.requests).toEqual([]);
});
