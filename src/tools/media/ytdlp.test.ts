import { expect, test } from 'vitest';
import { callerOf, inFrame } from '../../../tests/harness/tools.ts';
import { ytdlpTools } from './ytdlp.ts';

/** A search can only go to YouTube, so its job is a stand-in that runs nothing. */
async function search(args, printed) {
  const commands = [];
  const job = {
    start: async ({ command }) => commands.push(command),
    wait: async () => ({ kind: 'exited', exitCode: 0 }),
    output: async () => ({ head: '', tail: printed }),
  };
  const workspace = { job: () => job, inspect: async () => ({ exitCode: 0 }) };
  const result = await callerOf({ rest: ytdlpTools }, { workspace })('ytdlp_search_videos', args);
  return { commands, result };
}

test('a search passes its query as one word, and gives what it finds as data', async () => {
  const printed = 'WARNING: slow\n{"title": "[Holdfast] Kelp", "duration": 61}\n{"title": "Wrack"}\n';
  const { commands, result } = await search({ query: '--exec $(id)', max_results: 2 }, printed);

  expect(commands).toEqual([expect.stringMatching(/--flat-playlist.* '?--'? 'ytsearch2:--exec \$\(id\)'$/)]);
  expect(inFrame(result)).toBe('{"title":"(Holdfast) Kelp","duration":61}\n{"title":"Wrack"}');
  expect((await search({ query: 'nothing' }, '')).result).toBe('No video was found.');
});
