import { expect, test } from 'vitest';
import { repairHistory } from '../../src/models/history.ts';
import { resolveRoute } from '../../src/models/routes.ts';
import { connect, PIXEL, settingsFrom, user, vendor } from '../fakes/model/harness.ts';
import { PROTOCOLS, says } from '../fakes/model/index.ts';
import { forAll, several } from '../harness/property.ts';

const IDS = ['', 'same', 'same', 'functions.read:0', 'x'.repeat(90), 'ünï', 'abcdefghi'];
const NAMES = ['read_file', '', 'a.b c', 'n'.repeat(70), '名前'];
const ARGUMENTS = ['{"path":"a"}', '', ' ', '[1]', 'null', '"text"', '{"path":"cu', '{"a":"\ud83d"}', ' {} '];
const IMAGES = [undefined, undefined, [], [PIXEL], [{ mediaType: 'image/heic', base64: 'AAAA' }, PIXEL]];

/** Whatever users, tools and other models may leave. Each text that says something has a number of its own. */
function turnMaker(random) {
  const { pick } = random;
  let count = 0;
  const text = () => pick(['', ' \n', '\ud83d', `w${count++}z`, `w${count++}z`, ` w${count++}z \ud83d\n`]);
  const result = () => ({ ok: pick([true, false]), text: text(), images: pick(IMAGES) });
  const call = () => ({ id: `ours-${count++}`, providerId: pick(IDS), name: pick(NAMES), arguments: pick(ARGUMENTS) });
  return {
    user: () => user(text(), pick(IMAGES)),
    foreign: () => ({
      role: 'assistant',
      route: 'other/model',
      text: text(),
      opaque: pick([undefined, { secret: 'theirs' }, { layout: [{ kind: 'reasoning', fields: { data: 'theirs' } }] }]),
      calls: several(random, 0, 3, () => ({ ...call(), result: result() })),
    }),
    play: () => ({
      pieces: [...pick([[], [{ reasoning: 'Hm.' }]]), pick([' ', `w${count++}z`])],
      calls: pick([undefined, several(random, 1, 2, () => ({ name: 'read_file', args: pick(ARGUMENTS.slice(0, 7)) }))]),
    }),
    settle: ({ message, calls }) => ({
      ...message,
      calls: calls.map((made) => ({ ...made, id: `ours-${count++}`, result: result() })),
    }),
  };
}

const wordsIn = (texts: string[]) => texts.join().match(/w\d+z/g);

test.each([
  ...PROTOCOLS.map((protocol) => [protocol, protocol, {}]),
  ...['mistral', 'llamacpp'].map((name) => [name, 'chat-completions', vendor(name, 'model')]),
])('%s accepts any history, with all that was said in order and one result for each call', async (_, protocol, env) => {
  const { server, ask } = await connect(protocol, env);

  await forAll({ cases: 10, covers: ['its own calls'] }, async (random, saw) => {
    const make = turnMaker(random);
    // No transcript is without a user's turn, though it need not be the first.
    const turns = random.shuffled([make.user(), ...several(random, 0, 1, make.foreign)]);
    for (const kind of several(random, 0, 7, () => random.pick(['user', 'user', 'foreign', 'foreign', 'own']))) {
      if (kind !== 'own') turns.push(kind === 'foreign' ? make.foreign() : make.user());
      else {
        server.plays(make.play());
        turns.push(make.settle(await ask(turns)));
        if (turns.at(-1).calls.length > 0) saw('its own calls');
      }
    }
    server.plays(says('Fine.'));
    await ask(turns);

    const { messages, raw } = server.requests.splice(0).at(-1);
    const said = turns.flatMap(({ text, calls = [] }) => [text, ...calls.map(({ result }) => result.text)]);
    expect(server.refusals).toEqual([]);
    expect(wordsIn(messages.map(({ text }) => text))).toEqual(wordsIn(said));
    expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(said.length - turns.length);
    expect(raw).not.toContain('theirs');
  });
});

test("a longer history's repair starts with a shorter one's, and the stored turns are left alone", async () => {
  const route = resolveRoute(settingsFrom((await connect()).env), undefined, 'main');
  await forAll({ cases: 100 }, (random) => {
    const make = turnMaker(random);
    const own = () => ({ ...make.foreign(), route: route.name });
    const turns = several(random, 1, 8, () => random.pick([make.user, make.foreign, own])());
    const stored = JSON.stringify(turns);

    const whole = repairHistory(turns, route);
    const start = repairHistory(turns.slice(0, random.between(0, turns.length)), route);
    const ids = whole.flatMap(({ calls = [] }) => calls.map(({ providerId }) => providerId));
    expect(whole.slice(0, start.length)).toEqual(start);
    expect([...new Set(ids)]).toEqual(ids);
    expect(JSON.stringify(turns)).toBe(stored);
  });
});
