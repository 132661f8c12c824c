import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { freePort } from '../harness/ports.ts';
import { startServer } from './server-process.ts';

/** It would download each of these from GitHub. */
const BUNDLED = ['MODEL_COST_MAP', 'ANTHROPIC_BETA_HEADERS', 'AUTOROUTER_PRESETS', 'BLOG_POSTS', 'POLICY_TEMPLATES'];

/** LiteLLM's gateway on loopback, before a llama.cpp server, whose model it offers as `smollm2`. */
export async function startLiteLlm({ settings: { LLAMACPP_API_BASE, LLAMACPP_API_KEY } }) {
  const program = process.env.LITELLM;
  if (!program) throw new Error('Run these tests with `npm run test:real`.');

  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const key = `sk-${randomUUID()}`;
  const args = ['--config', join(import.meta.dirname, 'litellm.yaml'), '--host', '127.0.0.1', '--port', port];
  const env = {
    LLAMACPP_API_BASE,
    LLAMACPP_API_KEY,
    LITELLM_MASTER_KEY: key,
    // Otherwise it reads any .env that it finds.
    LITELLM_MODE: 'PRODUCTION',
    PYTHONUNBUFFERED: '1',
    ...Object.fromEntries(BUNDLED.map((name) => [`LITELLM_LOCAL_${name}`, 'True'])),
  };
  return Object.assign(await startServer(program, args, `${url}/health/liveliness`, env), { url, key });
}
