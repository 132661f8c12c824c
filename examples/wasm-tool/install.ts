// Compiles word_count.wat into the home folder, where a running Holdfast finds it. Run `npm install` first.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import loadWabt from 'wabt';

const folder = join(process.env.HOLDFAST_HOME ?? join(homedir(), '.holdfast'), 'wasm');
const source = readFileSync(join(import.meta.dirname, 'word_count.wat'), 'utf8');
const { buffer } = (await loadWabt()).parseWat('word_count.wat', source).toBinary({});

mkdirSync(folder, { recursive: true });
copyFileSync(join(import.meta.dirname, 'word_count.json'), join(folder, 'word_count.json'));
writeFileSync(join(folder, 'word_count.wasm'), buffer);
console.log('The agent now has the tool word_count.');
