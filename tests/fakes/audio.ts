/** A transcription server and three speech servers, each under its own path, refusing what the real one refuses. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { sample } from '../harness/media.ts';

const KEY = 'audio-server-key';
const SOUNDS = { ogg: sample('voice.ogg'), opus: sample('voice.ogg'), mp3: 'ID3\x04', wav: 'RIFF' };
const CONTAINERS = {
  ogg: /^OggS/,
  mp3: /^(ID3|\xff)/,
  wav: /^RIFF/,
  flac: /^fLaC/,
  mp4: /^.{4}ftyp/s,
  m4a: /^.{4}ftyp/s,
  webm: /^.E\xdf\xa3/s,
};

const openAiError = (message: string, status = 400) => Response.json({ error: { message } }, { status });
const fastApiError = (msg: string) => Response.json({ detail: [{ msg }] }, { status: 422 });
const sound = (format: string) => new Response(SOUNDS[format]);

export async function startAudioServers() {
  const routes = {
    async '/openai/v1/audio/transcriptions'(request: Request) {
      const { file, ...fields } = Object.fromEntries(await request.formData());
      if (!fields.model) return openAiError('you must provide a model parameter');
      if (file.size > 25 * 2 ** 20) return openAiError('Maximum content size limit (26214400) exceeded', 413);
      const start = Buffer.from(await file.slice(0, 12).arrayBuffer()).toString('latin1');
      if (!CONTAINERS[file.name.split('.').at(-1)]?.test(start)) return openAiError('Invalid file format.');
      const text = fake.heard.shift();
      if (text instanceof Response) return text;
      fake.requests.push({ file: file.name, ...fields });
      return Response.json({ text });
    },
    async '/openai/v1/audio/speech'(request: Request) {
      const body = await request.json();
      if (!body.model || !body.input || !body.voice) return openAiError('model, input and voice are required');
      if (!['mp3', 'opus', 'wav'].includes(body.response_format)) return openAiError('Invalid response_format');
      fake.requests.push(body);
      return sound(body.response_format);
    },
    async '/kokoro/v1/audio/speech'(request: Request) {
      const body = await request.json();
      if (!body.text || !body.lang) return fastApiError('Field required');
      if (!/^af_(heart|bella|aoede|alloy)$/.test(body.voice)) return fastApiError('Unknown voice');
      fake.requests.push(body);
      return sound(body.format);
    },
    async '/silero/v1/audio/speech'(request: Request) {
      const body = await request.json();
      if (!body.text || !/^(aidar|baya|kseniya|xenia)$/.test(body.speaker)) return fastApiError('Field required');
      if (![8000, 24_000, 48_000].includes(body.sample_rate)) return fastApiError('Invalid sample_rate');
      if (body.ssml !== body.text.startsWith('<speak>')) return fastApiError('Invalid SSML');
      fake.requests.push(body);
      return sound(body.format);
    },
  };

  function answer(path: string, request: Request) {
    if (fake.failures.length > 0) return openAiError('The model is still loading.', fake.failures.shift());
    const wanted = path.startsWith('/openai') ? `Bearer ${KEY}` : null;
    if (request.headers.get('authorization') !== wanted) return openAiError('Incorrect API key provided', 401);
    return routes[path]?.(request) ?? openAiError('Not found', 404);
  }

  const server = createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const response = await answer(url, new Request('http://fake', { method, headers, body: await buffer(incoming) }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.bytes());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;

  const fake = {
    /** What the next recordings say, or how they are refused. */
    heard: [] as (string | Response)[],
    /** Statuses for the next requests. */
    failures: [] as number[],
    /** Those that were accepted. */
    requests: [] as object[],
    settings: {
      AUDIO_STT_BASE_URL: `${origin}/openai`,
      AUDIO_STT_API_KEY: KEY,
      AUDIO_STT_MODEL: 'whisper-1',
      AUDIO_TTS_BASE_URL: `${origin}/openai/v1`,
      AUDIO_TTS_API_KEY: KEY,
      KOKORO_TTS_URL: `${origin}/kokoro`,
      SILERO_TTS_URL: `${origin}/silero`,
    },
    close: () => server.close().closeAllConnections(),
  };
  return fake;
}
