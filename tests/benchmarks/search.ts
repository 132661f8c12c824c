/**
 * Search over 100,000 passages of one person, through the API. The texts are made up: 60 words each, half from a
 * Zipf distribution over 50,000 and half from one of 1,000 topics. The embedder is a server that answers at once with
 * 384 dimensions, so a real one's time comes on top. Each query is six words of one passage, which should be found.
 */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';
import { until } from '../harness/wait.ts';

const PASSAGES = Number(process.env.PASSAGES ?? 100_000);
const QUERIES = 300;
const VOCABULARY = 50_000;
const DIMENSIONS = 384;
const BATCH = 1000;

const below = (limit) => Math.floor(Math.random() * limit);
const zipf = (size) => Math.floor(size ** Math.random());

function passage() {
  const topic = below(1000);
  const word = (index) => (index % 2 ? zipf(VOCABULARY) : (topic * 47 + zipf(200) * 251) % VOCABULARY);
  return Array.from({ length: 60 }, (_, index) => `w${word(index)}`).join(' ');
}

const wordVectors = Float32Array.from({ length: VOCABULARY * DIMENSIONS }, () => Math.random() - 0.5);

function embed(text) {
  const vector = new Array(DIMENSIONS).fill(0);
  for (const word of text.split(' ')) {
    const rank = Number(word.slice(1));
    const weight = Math.log(1 + rank);
    for (let index = 0; index < DIMENSIONS; index++) vector[index] += weight * wordVectors[rank * DIMENSIONS + index];
  }
  const length = Math.hypot(...vector);
  return vector.map((value) => Math.round((value / length) * 1e4) / 1e4);
}

const embedder = createServer(async (request, response) => {
  const { input } = await json(request);
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ embeddings: input.map(embed) }));
});
await once(embedder.listen(0, '127.0.0.1'), 'listening');

const removeProgram = copyProgram();
const service = prepareService({ OLLAMA_API_BASE: `http://127.0.0.1:${embedder.address().port}` });
const { client, sql } = service;
const texts = Array.from({ length: PASSAGES }, passage);
const add = (some) => client.call('POST /passages', { body: { passages: some.map((text) => ({ text })) } });

async function useEmbedder(name) {
  service.configure({ EMBEDDING_MODEL: name ?? '' });
  await until('the setting holds', async () => {
    const status = await client.call('GET /memory');
    return status.embedder === name && status.waiting === 0;
  });
}

async function measure(label) {
  const times = [];
  let found = 0;
  for (let count = 0; count < QUERIES; count++) {
    const text = texts[below(PASSAGES)];
    const start = below(54);
    const query = text
      .split(' ')
      .slice(start, start + 6)
      .join(' ');
    const startedAt = performance.now();
    const hits = await client.call('POST /passages/search', { body: { query, minSimilarity: 0 } });
    times.push(performance.now() - startedAt);
    if (hits.some((hit) => hit.text === text)) found++;
  }
  const at = (share) => times.sort((a, b) => a - b)[Math.floor(QUERIES * share)].toFixed(0);
  console.log(
    `${label}: median ${at(0.5)} ms, p95 ${at(0.95)} ms. Its passage was in the first ten for ${found} of ${QUERIES}.`,
  );
}

try {
  await service.start();
  // The first passage makes the table of vectors. The others' are loaded in bulk, which is faster than the service.
  await add(texts.slice(0, 1));
  await useEmbedder('ollama/made-up');
  await useEmbedder(null);
  const [{ indexdef }] = await sql(`select indexdef from pg_indexes where indexname = 'nearest_vectors'`);
  await sql('drop index nearest_vectors');
  for (let start = 1; start < PASSAGES; start += BATCH) {
    const some = texts.slice(start, start + BATCH);
    const { ids } = await add(some);
    await sql(
      'insert into vectors select number, vector::halfvec from unnest($1::uuid[], $2::text[]) as new (id, vector) join passages using (id)',
      ids,
      some.map((text) => JSON.stringify(embed(text))),
    );
  }
  await sql(
    `truncate unembedded; set maintenance_work_mem = '512MB'; set max_parallel_maintenance_workers = 0; ${indexdef}`,
  );
  await sql('vacuum analyze');

  await measure(`${PASSAGES} passages, by words`);
  await useEmbedder('ollama/made-up');
  await measure(`${PASSAGES} passages, by words and meaning`);
} finally {
  await service.dispose();
  embedder.close();
  removeProgram();
}
