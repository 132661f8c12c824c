import { expect, test } from 'vitest';
import { connect } from '../../tests/fakes/model/harness.ts';
import { calls, callsAll, fails, PROTOCOLS, says } from '../../tests/fakes/model/index.ts';

const FORMS = [
  ['2,000,000 characters', 2_000_000, (size) => says('a'.repeat(size))],
  ['200 calls', 200, (size) => callsAll(...Array(size).fill(['read_file', {}]))],
  ['64 levels deep', 64, (size) => calls('read_file', `${'{"a":'.repeat(size)}1${'}'.repeat(size)}`)],
];

test.each(PROTOCOLS)('%s takes a reply at each limit, and fails for good just past it', async (protocol) => {
  const { server, ask } = await connect(protocol);
  for (const [limit, most, form] of FORMS) {
    server.plays(form(most), form(most + 1));
    expect((await ask()).ending).toBe('complete');
    await expect(ask()).rejects.toMatchObject({
      passing: false,
      message: expect.stringContaining(`more than ${limit}`),
    });
  }
});

test('a body that goes on and on is given up', async () => {
  const { server, ask } = await connect('ollama');
  server.plays(fails(200, { body: 'a'.repeat(129 * 2 ** 20) }));
  await expect(ask()).rejects.toMatchObject({ passing: false, message: expect.stringContaining('more than 128 MB') });
});
