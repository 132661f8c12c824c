// Search by meaning with a real sentence model. The facts and the questions were written by a model.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { says, until, useStack } from '../harness/stack.ts';

const stack = useStack();
const EMBEDDER = join(import.meta.dirname, '../../examples/minilm-embedder.py');

/** No question shares a word with its fact. */
const PARAPHRASES = {
  'What vehicle do I own?': 'I drive a blue Volvo station wagon.',
  'Which foods must I avoid?': 'I am allergic to peanuts and shellfish.',
  'What is my pet called?': 'Our dog answers to Biscuit.',
  'When is my tooth appointment?': 'I see the dentist on Thursday at nine.',
  'How do I get online at home?': 'The wifi password is written under the router.',
  'Which musical instrument am I learning?': 'I take violin lessons every week.',
  'How much does my flat cost?': 'The rent for the apartment is 900 euros a month.',
  'Where is my next vacation?': 'We booked a holiday in Portugal for July.',
  'What is my profession?': 'I work as a nurse in a hospital.',
  'Which hot beverage do I like?': 'My favourite drink is green tea.',
};
const TICKETS = Array.from({ length: 30 }, (_, index) => `Ticket HF${7100 + index} was closed as a duplicate.`);

async function best(query: string, limit: number) {
  const hits = await stack.service.client.call('POST /passages/search', { body: { query, limit } });
  return hits.map(({ text }) => text);
}

async function foundAmong(limit: number) {
  const found = [];
  for (const [question, fact] of Object.entries(PARAPHRASES)) {
    if ((await best(question, limit)).includes(fact)) found.push(question);
  }
  return found;
}

test('hybrid search finds paraphrases that full text misses, and still finds an exact code', async () => {
  const { service, model } = stack;
  const passages = [...Object.values(PARAPHRASES), ...TICKETS].map((text) => ({ text, kind: 'fact' as const }));
  await service.client.call('POST /passages', { body: { passages } });
  expect(await foundAmong(10)).toEqual([]);

  service.configure({ EMBEDDING_COMMAND: `${process.env.MINILM_PYTHON} ${EMBEDDER} ${process.env.MINILM_MODEL}` });
  await until('the facts are embedded', async () => {
    const { embedder, waiting } = await service.client.call('GET /memory');
    return embedder && waiting === 0;
  });
  const found = await foundAmong(1);
  console.log(`In first place: ${found.length} of 10 with MiniLM, and none by words alone.`);
  expect(found.length).toBeGreaterThanOrEqual(8);
  expect(await best('HF7117', 1)).toEqual(['Ticket HF7117 was closed as a duplicate.']);

  model.plays(says('A Volvo.'));
  await service.command('run', '--no-project', 'What vehicle do I own?');
  expect(stack.sent('user')[0]).toContain('I drive a blue Volvo');
  expect(stack.sent('user')[0]).not.toContain('Ticket');
});
