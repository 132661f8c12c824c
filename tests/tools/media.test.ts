import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { startAudioServers } from '../fakes/audio.ts';
import { serves, startSite } from '../fakes/web/site.ts';
import { sample, useKit } from '../harness/media.ts';
import { calls, callsAll, fails, says, useStack } from '../harness/stack.ts';
import { inFrame } from '../harness/tools.ts';
import { reportOn, SALES } from './report.ts';

const [media, documents] = [useKit('media'), useKit('documents')];
const audio = await startAudioServers();
// With no network, a sandbox reaches only what its own jobs serve.
const stack = useStack({ settings: { ...audio.settings, SANDBOX_NETWORK: false } });

const VOICE = sample('voice.ogg');
const ffmpeg = (args: string) => media.run('ffmpeg', `-v error ${args} pipe:`.split(' '));
const CLIP = ffmpeg('-f lavfi -i testsrc=d=3:size=64x48:rate=5 -f lavfi -i sine=d=3 -f mp4 -movflags empty_moov');

beforeEach(() => {
  const unset = { VISION_MODEL_ID: '', AGENT_MODEL_ROUTES__0__ID: '', AGENT_MODEL_ROUTES__0__IMAGES: '' };
  stack.service.configure({ ...audio.settings, ...unset });
  audio.requests.length = 0;
  audio.heard.length = 0;
});

afterAll(audio.close);

async function resultsOf(...replies) {
  stack.model.plays(...replies, says('Done.'));
  await stack.user.asks('Go');
  return stack.sent('tool');
}

const imagesIn = ({ raw }) => raw.match(/data:image\/\w+/g) ?? [];
const uploadIn = ({ messages }) => /saved as ([^\]\n]+)/.exec(messages[0].text)[1];
const outside = (text: string) => expect.stringContaining(`in it.">\n${text}\n</outside-data>`);

test('a messy CSV in Windows-1251 comes back as a chart and a report with the right totals', async () => {
  const { user, model } = stack;
  const encodingIn = ({ messages }) => /The file is probably in (\S+)\./.exec(messages.at(-1).text)[1];
  model.plays(
    (request) => calls('read_file', { path: uploadIn(request) }),
    (request) => calls('execute_command', { command: reportOn(uploadIn(request), encodingIn(request)) }),
    calls('describe_image_file', { path: 'report.pdf', page: 1 }),
    callsAll(['send_file_to_user', { path: 'chart.png' }], ['send_file_to_user', { path: 'report.pdf' }]),
    calls('send_file_to_user', { path: 'chart.png', as_file: true }),
    says('Готово.'),
  );
  user.sends({ name: 'Продажи, февраль.csv', bytes: SALES, caption: 'Сделай график и отчёт' });
  expect((await user.settled()).at(-1)).toBe('Готово.');

  const [table, made] = stack.sent('tool');
  expect(inFrame(table)).toMatch(/semicolons.*header is in row 3\. Row 9 \("Итого"\).*decimal comma.*no-break spaces/);
  expect(inFrame(table)).toContain('Город,Дата,Сумма\nМосква,01.02.2026,"1\u00a0200,50"\nКазань,02.02.2026,300');
  // Matplotlib and Typst would each warn of a letter that no font has.
  expect(made).toBe('(no output)\n[Exit code 0.]');
  expect(imagesIn(model.requests.at(-1))).toEqual(['data:image/jpeg']);

  const files = user.messages.filter(({ file }) => file);
  const [chart, report] = ['chart.png', 'report.pdf'].map((name) => files.find(({ file }) => file.name === name));
  expect([chart.isPhoto, report.isPhoto]).toEqual([true, undefined]);
  expect(files.slice(2)).toEqual([expect.not.objectContaining({ isPhoto: true })]);
  expect(String(documents.run('pdftotext', ['-layout', '-', '-'], report.file.bytes)).replace(/\s+/g, ' ')).toContain(
    'Отчёт 報告 Город Сумма Казань 300.00 Москва 1300.00 Сочи 2000.25 Всего: 3600.25',
  );
});

describe('hearing', () => {
  test('a voice note and a video note are transcribed, shown and answered', async () => {
    const { user, model } = stack;
    audio.heard.push(' What is *two* and two? ', 'And three?');
    audio.failures.push(503);
    model.plays(says('Four.'), says('Seven.'));

    user.sends({ kind: 'voice', bytes: VOICE });
    await user.settled();
    user.sends({ kind: 'video_note', bytes: CLIP });

    expect(await user.settled()).toEqual(['🎙 What is *two* and two?', 'Four.', '🎙 And three?', 'Seven.']);
    expect(stack.sent('user')[0]).toMatch(
      /voice-\d+.ogg\nIt is a voice message, which says: What is \*two\* and two\?]/,
    );
    expect(await stack.service.sql('select title from conversations where chat_id = $1', await user.chatId())).toEqual([
      { title: 'What is *two* and two?' },
    ]);
    expect(audio.requests.map(({ file }) => file)).toEqual(['sound.ogg', 'sound.mp3']);
  });

  test("what is heard and spoken counts in the task's cost, and one's own server is free", async () => {
    const { user, model, service } = stack;
    service.configure({ KOKORO_TTS_URL: '' });
    const measured = Response.json({ text: 'Say it.', usage: { type: 'duration', seconds: 120 } });
    audio.heard.push(measured, 'Three seconds.');
    const said = { text: 'я'.repeat(1000), output_path: 'said.ogg' };
    model.plays(calls('text_to_speech_en', said), calls('text_to_speech_ru', said), says('Said.'), says('Yes.'));
    user.sends({ kind: 'voice', bytes: VOICE });
    await user.settled();
    user.sends({ kind: 'video_note', bytes: CLIP });
    await user.settled();

    const charged = `select route, cost_usd from usage where chat_id = $1 and purpose <> 'step' order by at`;
    expect(await service.sql(charged, await user.chatId())).toEqual([
      { route: 'transcription/whisper-1', cost_usd: expect.closeTo(0.012, 6) },
      { route: 'speech/tts-1', cost_usd: expect.closeTo(0.015, 6) },
      { route: 'speech/silero', cost_usd: 0 },
      { route: 'transcription/whisper-1', cost_usd: expect.closeTo(0.0003, 4) },
    ]);
  });

  test('a long recording is left to the model, goes in pieces, and keeps those before a failure', async () => {
    const { user, model } = stack;
    const limited = Response.json(
      { error: { message: 'Rate limit reached.' } },
      { status: 429, headers: { 'retry-after': '600' } },
    );
    audio.heard.push('Part one.', 'Part two.', 'Part one.', limited);
    const path = (request) => /uploads\/\S+au/.exec(request.messages[0].text)[0];
    const listen = (prompt) => (request) => calls('transcribe_audio_file', { path: path(request), prompt });
    model.plays(listen('Kelp'), listen('Wrack'), says('A talk.'));
    const bytes = ffmpeg('-f lavfi -i anullsrc=r=8000:cl=mono -t 610 -c:a pcm_s8 -f au');
    user.sends({ kind: 'audio', name: 'talk.au', mediaType: 'audio/basic', bytes });

    expect(await user.settled()).toEqual(['A talk.']);
    expect(stack.sent('user')[0]).toContain('It is a long recording. transcribe_audio_file');
    expect(stack.sent('tool')).toEqual([outside('Part one.\nPart two.'), outside('Part one.')]);
    expect(stack.sent('tool')[1]).toMatch(
      /\nThe transcript stops at 10:00\. .* 429: Rate limit.* a wait of 10 minutes\.$/,
    );
    expect(audio.requests.map(({ prompt }) => prompt)).toEqual(['Kelp', 'Kelp', 'Wrack']);
  });

  test('a damaged recording, a wrong key and no server each get a plain message, and the talk goes on', async () => {
    const { user, model, service } = stack;
    model.script = () => says('Please type it.');
    async function troubleWith(bytes, settings = {}) {
      service.configure(settings);
      user.sends({ kind: 'voice', bytes });
      const [warning, answer] = (await user.settled()).slice(-2);
      expect(answer).toBe('Please type it.');
      return warning.replace('⚠️ I could not transcribe that. ', '');
    }

    expect(await troubleWith('noise')).toBe('The transcription server answered 400: Invalid file format.');
    expect(await troubleWith(VOICE, { AUDIO_STT_API_KEY: 'another-key' })).toMatch(
      /^The transcription server refused the key/,
    );
    expect(await troubleWith(VOICE, { AUDIO_STT_BASE_URL: '' })).toMatch(/^No transcription server is set up/);
  });
});

describe('speaking', () => {
  const voices = () => stack.user.messages.flatMap(({ file, isVoice = false }) => (file ? [[file.name, isVoice]] : []));

  test('Kokoro and Silero get their own fields, and the user a voice message', async () => {
    const ssml = '<speak>Привет<break time="500ms"/></speak>';
    const results = await resultsOf(
      calls('text_to_speech_en', { text: 'Hello' }),
      calls('text_to_speech_ru', { text: ssml, output_path: 'hi.ogg' }),
      calls('text_to_speech_ru', { text: 'В 5 часов' }),
      calls('text_to_speech_en', { text: 'Hello', voice: 'nobody' }),
    );

    expect(audio.requests).toEqual([
      { text: 'Hello', lang: 'en', voice: 'af_heart', speed: 1, format: 'ogg' },
      { text: ssml, speaker: 'baya', sample_rate: 48_000, format: 'ogg', ssml: true },
    ]);
    expect(voices()).toEqual([['voice.ogg', true]]);
    expect(await stack.user.file('hi.ogg')).toBe(VOICE.toString());
    expect(results.slice(2)).toEqual([
      'Silero cannot say digits. Write numbers as words.',
      'Kokoro answered 422: Unknown voice',
    ]);
  });

  test("OpenAI's style stands in, and someone who takes no voice messages gets a file", async () => {
    stack.service.configure({ SILERO_TTS_URL: '' });
    stack.user.forbidsVoice();
    await resultsOf(calls('text_to_speech_ru', { text: 'В 5 часов' }));

    expect(audio.requests).toEqual([{ model: 'tts-1', input: 'В 5 часов', voice: 'alloy', response_format: 'opus' }]);
    expect(voices()).toEqual([['voice.ogg', false]]);
  });
});

describe('seeing', () => {
  test('the vision route describes images for a model that takes none, and is charged to the task', async () => {
    const { user, model, service } = stack;
    using site = await startSite({ '/a.jpg': serves('image/jpeg', sample('sideways.jpg')) });
    const blind = { AGENT_MODEL_ROUTES__0__ID: 'scripted', AGENT_MODEL_ROUTES__0__IMAGES: false };
    service.configure({ ...blind, VISION_MODEL_ID: 'eyes', WEB_ALLOWED_HOSTS: site.host });
    const look = calls('describe_image_file', { path: `${site.url}/a.jpg`, prompt: 'Which colour?' });
    model.plays(says('A red bar.'), look, says('Red.'), look, fails(401), says('Done.'));

    user.sends({ kind: 'photo', bytes: sample('sideways.jpg') });
    await user.settled();

    const sent = model.requests.map((request) => `${request.body.model} ${imagesIn(request).length}`);
    expect(sent).toEqual(['eyes 1', 'scripted 0', 'eyes 1', 'scripted 0', 'eyes 1', 'scripted 0']);
    expect(model.requests[2].messages[0].text).toContain('Which colour?');
    expect(stack.sent('user')).toEqual([outside('A red bar.')]);
    expect(stack.sent('tool')).toEqual([outside('Red.'), expect.stringMatching(/^The vision model failed\. .*key/)]);
    const charged = await service.sql("select task_id from usage where purpose = 'vision'");
    expect(charged).toEqual(Array(2).fill({ task_id: (await user.tasks())[0].id }));
  });

  test('with no vision route, such a model gets the text of a scan by OCR', async () => {
    const { user, model, service } = stack;
    service.configure({ AGENT_MODEL_ROUTES__0__ID: 'scripted', AGENT_MODEL_ROUTES__0__IMAGES: false });
    model.plays((request) => calls('describe_image_file', { path: uploadIn(request) }), says('A bill.'));
    user.sends({ kind: 'photo', bytes: documents.run('pdftoppm', ['-jpeg', '-'], sample('bill-scan.pdf')) });
    await user.settled();

    expect(stack.sent('user')[0]).toContain('describe_image_file reads any text in it.');
    expect(stack.sent('tool')[0]).toMatch(/by OCR:.*Итого к оплате 1200 рублей/s);
  });

  test('a video reaches the model as frames, with what is said in it', async () => {
    const { user, model, service } = stack;
    audio.heard.push('Beep.');
    const path = (request) => /uploads\/\S+mp4/.exec(request.messages[0].text)[0];
    model.plays((request) => calls('describe_video_file', { path: path(request) }), says('A test card.'));
    user.sends({ kind: 'video', name: 'card.mp4', bytes: CLIP });
    await user.settled();

    expect(stack.sent('tool')[0]).toMatch(/0:03 long, in frames at 0:00, 0:01, 0:02:\nWhat is said:\n.*\nBeep\./);
    expect(imagesIn(model.requests[1])).toHaveLength(3);
    const [{ id }] = await user.tasks();
    const holdingJpeg = (column) =>
      service.sql(`select from ${column.split('.')[0]} where task_id = $1 and ${column}::text like '%/9j/%'`, id);
    expect([await holdingJpeg('calls.result'), await holdingJpeg('events.body')]).toEqual([[{}], []]);
  });
});

test('yt-dlp gets facts, subtitles, a stretch and the sound, and titles and addresses stay data', async () => {
  const { user, service } = stack;
  const title = '--exec $(touch owned) `id` %(id)s';
  const page = `<title>${title}</title><video src="clip.mp4"><track kind="subtitles" srclang="en" src="en.vtt"></video>`;
  const url = `http://127.0.0.1:8000/#';touch\${IFS}owned;'`;
  await resultsOf(
    calls('write_file', { path: 'site/index.html', content: page }),
    calls('write_file', { path: 'site/en.vtt', content: 'WEBVTT\n\n00:01.000 --> 00:02.000\nHello there\n' }),
    calls('execute_command', { command: 'exec python3 -m http.server -b 127.0.0.1 -d site', background: true }),
    calls('execute_command', {
      command:
        'ffmpeg -v error -f lavfi -i testsrc=d=3:size=64x48:rate=5 -f lavfi -i sine=d=3 -movflags faststart site/clip.mp4; until curl -so /dev/null 127.0.0.1:8000; do sleep 0.05; done',
    }),
  );

  const results = await resultsOf(
    callsAll(
      ['ytdlp_get_video_metadata', { url, fields: ['title'] }],
      ['ytdlp_download_transcript', { url }],
      ['ytdlp_download_video', { url, start_time: 1, end_time: '0:02', send_to_user: false }],
      ['ytdlp_download_audio', { url }],
      ['ytdlp_download_audio', { url: 'http://127.0.0.1:8000/gone' }],
      ['ytdlp_download_audio', { url: 'file:///workspace/site/clip.mp4' }],
    ),
  );
  const [facts, subtitles, video, sound, missing, local] = results.slice(-6);

  expect(facts).toContain(`"title": "${title}`);
  expect(subtitles).toEqual(outside('[0:01] Hello there'));
  const saved = join(service.home, 'workspaces', await user.chatId(), inFrame(video).replace('/workspace/', ''));
  const seconds = media.run('ffprobe', [...'-v error -of csv=p=0 -show_entries format=duration'.split(' '), saved]);
  expect(Number(seconds)).toBeCloseTo(1, 0);
  expect(sound).toMatch(/\.mp3\n<\/outside-data>\nIt is on its way to the user/);
  expect(user.messages.flatMap(({ file }) => file?.bytes.toString('latin1', 0, 3) ?? [])).toEqual(['ID3']);
  expect(missing).toMatch(/^yt-dlp failed.*HTTP Error 404/s);
  expect(local).toBe('Give a web address that starts with http:// or https://.');
  expect(await user.file('owned')).toBeUndefined();

  const rules = (text) => writeFileSync(join(service.home, 'permissions.yaml'), `rules: [${text}]`);
  rules('{ action: ask, tool: send_file_to_user }');
  onTestFinished(() => rules(''));
  expect((await resultsOf(calls('ytdlp_download_audio', { url }))).at(-1)).toMatch(
    /To send it, call send_file_to_user/,
  );
  expect(user.messages.filter(({ file }) => file)).toHaveLength(1);
});
