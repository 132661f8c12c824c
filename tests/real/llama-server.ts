import { randomUUID } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../harness/ports.ts';
import { startServer } from './server-process.ts';

/** llama.cpp's server on loopback, with the program and the model that scripts/prepare-real.sh installed. */
export async function startLlamaServer({ windowTokens = 4096 } = {}) {
  const { LLAMA_SERVER: program, LLAMA_MODEL: model } = process.env;
  if (!program || !model) throw new Error('Run these tests with `npm run test:real`.');

  const port = await freePort();
  const key = randomUUID();
  const options = {
    '--model': model,
    '--chat-template-file': join(import.meta.dirname, 'smollm2.jinja'),
    '--ctx-size': windowTokens,
    '--parallel': 1,
    '--host': '127.0.0.1',
    '--port': port,
    '--api-key': key,
    // Its threads wait for each other, so one that has to share its core holds up all the rest.
    '--threads': process.env.LLAMA_ARG_THREADS ?? Math.max(1, availableParallelism() - 1),
    // From this level, it logs each request's path.
    '--log-verbosity': 4,
  };
  const url = `http://127.0.0.1:${port}`;
  const server = await startServer(program, ['--jinja', ...Object.entries(options).flat()], `${url}/health`);
  const settings = {
    LLAMACPP_API_BASE: `${url}/v1`,
    LLAMACPP_API_KEY: key,
    AGENT_MODEL_ROUTES__0__PROVIDER: 'llamacpp',
    AGENT_MODEL_ROUTES__0__ID: 'smollm2',
    AGENT_MODEL_ROUTES__0__CONTEXT_WINDOW_TOKENS: windowTokens,
  };
  return Object.assign(server, { url, key, settings });
}
