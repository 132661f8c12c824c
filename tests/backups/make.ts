import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';
import { CAST, script, setScene } from './scene.ts';

const textOf = (name: string) => readFileSync(join(import.meta.dirname, '../..', name), 'utf8');
const { version } = JSON.parse(textOf('package.json'));
if (textOf('COMPATIBILITY.md').includes(`${version}, commit`))
  throw new Error(`${version} is released, so its backup stays as it is. Raise the version in package.json first.`);
const file = join(import.meta.dirname, `${version}.tar.gz`);

await using stack = new AsyncDisposableStack();
stack.defer(copyProgram());
const telegram = stack.adopt(await startTelegram(), (fake) => fake.close());
const model = stack.adopt(await startModel(), (fake) => fake.close());
model.script = script;
const service = prepareService({
  ...model.settings,
  TELEGRAM_TOKEN: telegram.token,
  TELEGRAM_API_ROOT: telegram.url,
  TELEGRAM_ALLOWED_USERS: Object.values(CAST).join(),
});
stack.defer(service.dispose);

await service.start();
await setScene(service, telegram);
// It comes due just after the service has died, and so whenever the backup is restored.
const [{ id: chatId }] = await service.sql('select id from chats where address = $1', `${CAST.commander}`);
const body = { chatId, kind: 'text', text: 'Stretch', when: { kind: 'once', delaySecs: 5 } };
await service.client.call('POST /reminders', { body });
await service.kill();

rmSync(file, { force: true });
const { code, stderr } = await service.command('backup', file);
if (code !== 0) throw new Error(stderr);
console.log(`Wrote ${file}.`);
