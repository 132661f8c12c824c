/** Rewrites the parts of the manual that follow from schemas. Run it with `npm run docs`. */
import { readFileSync, writeFileSync } from 'node:fs';
import { settingsReference } from './settings.ts';
import { toolsReference } from './tools.ts';

const MARKER = '<!-- The rest is written by `npm run docs`. -->';

/** Each such page as it is, and with all that follows its marker written afresh. */
export const references = Object.entries({ 'settings.md': settingsReference, 'tools.md': toolsReference }).map(
  ([name, blocks]) => {
    const file = new URL(`../../docs/${name}`, import.meta.url);
    const saved = readFileSync(file, 'utf8');
    const [introduction] = saved.split(MARKER);
    return { name, file, saved, fresh: `${introduction}${[MARKER, ...blocks()].join('\n\n')}\n` };
  },
);

if (import.meta.main) for (const { file, fresh } of references) writeFileSync(file, fresh);
