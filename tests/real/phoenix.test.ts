import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { lightChromiumPath } from '../harness/chromium.ts';
import { freePort } from '../harness/ports.ts';
import { awaitFile, calls, says, until, useStack } from '../harness/stack.ts';
import { startServer } from './server-process.ts';

const port = await freePort();
const url = `http://127.0.0.1:${port}`;
const stack = useStack({
  settings: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' },
});

async function startPhoenix() {
  const program = process.env.PHOENIX;
  if (!program) throw new Error('Run these tests with `npm run test:real`.');
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-phoenix-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const server = await startServer(program, ['serve'], `${url}/healthz`, {
    HOME: folder,
    PHOENIX_WORKING_DIR: folder,
    PHOENIX_HOST: '127.0.0.1',
    PHOENIX_PORT: `${port}`,
    PHOENIX_GRPC_PORT: `${await freePort()}`,
    PHOENIX_TELEMETRY_ENABLED: 'false',
    PHOENIX_ALLOW_EXTERNAL_RESOURCES: 'false',
    PHOENIX_DISABLE_AGENT_ASSISTANT: 'true',
    PHOENIX_ENABLE_MCP_SERVER: 'false',
  });
  onTestFinished(server.close);
}

test('Phoenix shows a task that was killed midway as one trace, with its sub-agent', async () => {
  const { model, service, user } = stack;
  await startPhoenix();
  const roles = {
    'Build the report': [
      calls('spawn_sub_agents', { tasks: [{ task: 'Count the rows' }] }),
      calls('wait_sub_agents'),
      says('The report has 42 rows.'),
    ],
    'Count the rows': [
      calls('execute_command', { command: `echo once >>log; ${awaitFile('go')}; echo 42` }),
      says('42.'),
    ],
  };
  model.script = (request) =>
    roles[stack.sent('user', request)[0].split('\n')[0]][stack.sent('assistant', request).length];
  user.says('Build the report');
  await user.fileReads('log', 'once\n');

  await service.kill();
  const killedAt = Date.now();
  await service.start();
  await user.touch('go');
  expect(await user.settled()).toEqual(['The report has 42 rows.']);

  const traceId = (await user.tasks())[0].id.replaceAll('-', '');
  const spans = await until('the trace is whole', async () => {
    const { data } = await (await fetch(`${url}/v1/projects/default/spans`)).json();
    return data.length >= 10 && data;
  });
  const nameOf = (id) => spans.find(({ context }) => context.span_id === id)?.name;
  expect(new Set(spans.map(({ context }) => context.trace_id))).toEqual(new Set([traceId]));
  expect(spans.map(({ name, span_kind, parent_id }) => `${nameOf(parent_id)} > ${span_kind} ${name}`).sort()).toEqual([
    'invoke_agent default > AGENT invoke_agent sub-agent',
    ...Array(3).fill('invoke_agent default > LLM chat scripted'),
    'invoke_agent default > TOOL execute_tool spawn_sub_agents',
    'invoke_agent default > TOOL execute_tool wait_sub_agents',
    ...Array(2).fill('invoke_agent sub-agent > LLM chat scripted'),
    'invoke_agent sub-agent > TOOL execute_tool execute_command',
    'undefined > AGENT invoke_agent default',
  ]);
  const command = spans.find(({ name }) => name === 'execute_tool execute_command');
  expect([command.start_time, command.end_time].map((at) => Date.parse(at) < killedAt)).toEqual([true, false]);

  const browser = await chromium.launch({ executablePath: lightChromiumPath, args: ['--disable-gpu'] });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1500, height: 860 }, reducedMotion: 'reduce' });
  page.setDefaultTimeout(90_000);
  await page.route(
    (asked) => asked.origin !== url,
    (route) => route.abort(),
  );
  await page.goto(`${url}/redirects/traces/${traceId}`);
  try {
    await page.getByText('execute_tool execute_command').last().click();
    await page.getByText('[Exit code 0.]').filter({ visible: true }).first().waitFor();
  } finally {
    if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  }
});
