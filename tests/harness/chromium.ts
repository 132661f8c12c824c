import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const folders = process.env.PATH.split(delimiter);

export const chromiumPath =
  process.env.CHROMIUM_PATH || NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);

if (import.meta.main && !chromiumPath) {
  console.error('The browser tests cannot run and are left out: install Chromium, or set CHROMIUM_PATH.');
}
