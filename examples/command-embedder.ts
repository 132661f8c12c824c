// An embedder that needs no model: it hashes runs of three letters, so it finds misspelt and inflected words.
// In the home folder's .env:   EMBEDDING_COMMAND=node /path/to/command-embedder.ts
import { json } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';

const DIMENSIONS = 512;

function embed(text: string): number[] {
  const vector = new Array<number>(DIMENSIONS).fill(0);
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? []) {
    for (let start = 0; start < word.length; start++) {
      const slot = crc32(` ${word} `.slice(start, start + 3)) % DIMENSIONS;
      vector[slot] = (vector[slot] ?? 0) + 1;
    }
  }
  return vector;
}

// One line comes in, and one goes out with a vector for each text.
const { texts } = (await json(process.stdin)) as { texts: string[] };
console.log(JSON.stringify({ embeddings: texts.map(embed) }));
