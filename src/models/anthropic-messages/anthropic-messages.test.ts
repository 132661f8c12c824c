import { expect, test } from 'vitest';
import { connect, user, vendor } from '../../../tests/fakes/model/harness.ts';
import { calls, says, thinks } from '../../../tests/fakes/model/index.ts';

const claude = (id: string, more = {}) => connect('anthropic-messages', vendor('anthropic', id, more));

test('interleaved thinking goes back in its order', async () => {
  const { server, step, sent } = await claude('claude-opus-5-5');
  server.plays(
    calls('read_file', {}, { pieces: [{ reasoning: 'A' }, 'One. ', { reasoning: '' }, 'Two.'] }),
    says('Done.'),
  );
  const turns = [user('Go')];
  await step(turns);
  await step(turns);

  expect(sent().messages[1].content).toMatchObject([
    { type: 'thinking', thinking: 'A' },
    { type: 'text', text: 'One. ' },
    { type: 'thinking', thinking: '' },
    { type: 'text', text: 'Two.' },
    { type: 'tool_use', input: {} },
  ]);
  expect(server.refusals).toEqual([]);
});

test('cache markers stand on the system text, the end of the previous request and the end of this one', async () => {
  const { server, step, sent } = await claude('claude-opus-5-5');
  server.script = () => calls('read_file');
  const turns = [user('Go')];
  for (let n = 0; n < 3; n++) await step(turns);

  expect(sent().system).toEqual([{ type: 'text', text: 'Be brief.', cache_control: { type: 'ephemeral' } }]);
  expect(sent().messages.flatMap(({ content }, position) => (content.at(-1).cache_control ? position : []))).toEqual([
    2, 4,
  ]);
  expect(server.requests[0].headers.authorization).toBeUndefined();
});

test('the prompt counts what the cache read and wrote, each at its own price', async () => {
  const price = { ROUTE: 'anthropic/claude-opus-5', INPUT: 4, OUTPUT: 10, CACHED_INPUT: 1, CACHE_WRITE: 5 };
  const { server, ask } = await claude('claude-opus-5', { MODEL_PRICES: [price] });
  const wire = { input_tokens: 10, cache_read_input_tokens: 600, cache_creation_input_tokens: 32 };
  server.plays(says('Hi', { usage: { wire, output: 20 } }));
  expect((await ask()).usage).toEqual({
    inputTokens: 642,
    cachedTokens: 600,
    cacheWriteTokens: 32,
    outputTokens: 20,
    costUsd: 0.001,
  });
});

test.each([
  [
    'claude-opus-5-5',
    'max',
    { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: 'max' } },
  ],
  ['claude-opus-4-7', 'none', { output_config: { effort: 'low' } }],
  ['claude-fable-5', undefined, {}],
  ['claude-haiku-4-5-20251001', 'medium', { thinking: { type: 'enabled', budget_tokens: 8192 } }],
  ['claude-haiku-4-5', 'none', { temperature: 1 }],
])('%s at effort %s gets only what it takes', async (id, REASONING_EFFORT, expected) => {
  const { server, ask, sent } = await claude(id, { REASONING_EFFORT, AGENT_MODEL_TEMPERATURE: 1.5 });
  server.plays(says('Hi'));
  await ask();
  const { thinking, output_config, temperature } = sent();
  expect({ thinking, output_config, temperature }).toEqual(expected);
});

test('a budgeted model is not asked to start thinking in the middle of a run of calls', async () => {
  const { server, step } = await claude('claude-haiku-4-5', { REASONING_EFFORT: 'low' });
  server.plays(thinks('Hm.', calls('read_file')), calls('read_file'), says('Done.'), says('Hi'));
  const turns = [user('Go')];
  await step(turns);
  await step(turns);
  await step(turns, { system: 'Changed.' });
  await step([...turns, user('Again')], { system: 'Changed.' });
  expect(server.requests.map(({ body }) => 'thinking' in body)).toEqual([true, true, false, true]);
});

test.each([
  ['refusal', 'BadRequest'],
  ['schema_enforcement_failed', 'Unavailable'],
])('calls that end in %s are not handed on', async (finish, kind) => {
  const { server, ask } = await claude('claude-opus-5');
  server.plays(calls('read_file', {}, { finish }));
  await expect(ask()).rejects.toMatchObject({ kind });
});
