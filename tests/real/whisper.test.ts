import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { sample, useKit } from '../harness/media.ts';
import { says, until, useStack } from '../harness/stack.ts';
import { freePort } from './free-port.ts';

const media = useKit('media');
const stack = useStack();

/** whisper.cpp's server as docs/media.md starts it, with the model that scripts/test-real installed. */
async function startWhisper() {
  const { WHISPER_SERVER: program, WHISPER_MODEL: model } = process.env;
  if (!program || !model) throw new Error('Run these tests with `npm run test:real`.');

  const port = await freePort();
  const options = ['--convert', '--language', 'auto', '--inference-path', '/v1/audio/transcriptions'];
  const child = spawn(program, [...options, '--model', model, '--port', `${port}`, '--threads', '1'], {
    cwd: stack.service.home,
    env: { PATH: `${media.folder}:${process.env.PATH}` },
    stdio: 'ignore',
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  await until('the model is loaded', async () => (await fetch(`${url}/health`)).ok, 150_000);
  return url;
}

test('a spoken voice note is transcribed, shown and answered', async () => {
  const { model, service, user } = stack;
  service.configure({ AUDIO_STT_BASE_URL: await startWhisper() });
  model.script = ({ messages }) => says(/capital of France/i.test(messages.at(-1).text) ? 'Paris.' : 'Say that again?');

  user.sends({ kind: 'voice', bytes: sample('voice.ogg') });

  await until('the bot answers', () => user.said().length === 2, 300_000);
  console.log(user.said().join('\n'));
  expect(user.said()).toEqual([expect.stringMatching(/^🎙 What is the capital of France\W?$/i), 'Paris.']);
});
