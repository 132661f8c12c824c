import { expect, onTestFinished, test, vi } from 'vitest';
import { advance, freshProgress } from '../../client/progress.ts';
import { clockTurns, statusMessage } from './status-message.ts';

test('no status is posted under a question, nor until the task has worked on for a while', async () => {
  const tried = [];
  const channel = {
    split: (plain) => [{ plain }],
    async send(_, { part }) {
      tried.push(part.plain);
      return { kind: 'later' };
    },
  };
  const status = statusMessage(undefined, channel, { id: 'task', address: 'chat', ref: null }, clockTurns());
  const asking = [
    { type: 'call_started', callId: 'a', look: { verb: 'Read', noun: 'page' }, subject: 'example.com' },
    { type: 'call_waiting', callId: 'a' },
    { type: 'message', purpose: 'approval' },
  ].reduce(advance, freshProgress(0));
  const allowed = [{ type: 'ticket_settled' }, { type: 'call_started', callId: 'a' }].reduce(advance, asking);

  await status.update(asking, 10_000);
  await status.update(allowed, 20_000);
  expect(tried).toEqual([]);

  await status.update(allowed, 23_000);
  expect(tried).toEqual(['⏳ **Working** · 23 s · 1 page\n▶ Read `example.com`']);
});

test("a channel's clocks are renewed in turn, two a second, and news waits for no turn", async () => {
  const edited = [];
  const channel = {
    split: (plain) => [{ plain }],
    async edit(_, ref) {
      edited.push(ref);
      return { kind: 'sent', ref };
    },
  };
  const turns = clockTurns();
  const statuses = [...'abcdefghijkl'].map((ref) => statusMessage(undefined, channel, { id: ref, ref }, turns));
  async function editedAt(nowMs, narration = 'Looking.') {
    vi.setSystemTime(nowMs);
    for (const status of statuses) await status.update({ ...freshProgress(0), narration }, nowMs);
    return edited.splice(0).join('');
  }

  onTestFinished(() => vi.useRealTimers());
  expect(await editedAt(60_000)).toBe('abcdefghijkl');
  expect([await editedAt(70_000), await editedAt(74_000), await editedAt(77_000)]).toEqual(['a', 'bcdefghi', 'jkl']);
  expect(await editedAt(82_000, 'Nearly there.')).toBe('abcdefghijkl');
});

const WORKING = '⏳ **Working** · 1 min\n';

test.each([
  [{}, [WORKING, expect.stringMatching(/^⏳ .*\n\n```js\n(line\n)+end\n```$/)]],
  [{ kind: 'scheduled' }, [WORKING]],
  [{ isGroup: true }, [WORKING]],
])('the end of a long reply shows at most every 3 s, and only to one who asked alone: %j', async (kind, shown) => {
  const edits = [];
  const channel = {
    split: (plain) => [{ plain }],
    async edit(_, ref, { part }) {
      edits.push(part.plain);
      return { kind: 'sent', ref };
    },
  };
  const status = statusMessage(undefined, channel, { id: 'task', address: 'chat', ref: '1', ...kind }, clockTurns());
  const writing = { ...freshProgress(0), draft: `\`\`\`js\n${'line\n'.repeat(1000)}end` };

  onTestFinished(() => vi.useRealTimers());
  for (const [nowMs, draft] of [[60_000], [63_000], [65_900, 'More']]) {
    vi.setSystemTime(nowMs);
    await status.update({ ...writing, draft: draft ?? writing.draft }, nowMs);
  }
  expect(edits).toEqual(shown);
});

test.each([
  ['user', 'failed', ['Failed: `npm test`']],
  ['user', 'files', []],
  ['scheduled', 'failed', []],
])('a %s task that was too short for a status, with something under %s, records %j', async (kind, line, posted) => {
  const sent = [];
  const channel = {
    split: (plain) => [{ plain }],
    async send(_, { part }) {
      sent.push(part.plain.split('\n').at(-1));
      return { kind: 'refused' };
    },
  };
  const db = { deleteFrom: () => ({ where: () => ({ execute() {} }) }) };
  const deeds = { [line]: { total: 1, items: ['npm test'] } };
  const closed = advance(freshProgress(0), {
    type: 'task_closed',
    state: 'done',
    deeds,
    at: new Date(900).toISOString(),
  });

  await statusMessage(db, channel, { id: 'task', address: 'chat', ref: null, kind }, clockTurns()).finish(closed);
  expect(sent).toEqual(posted);
});
