import type { Tool } from '../tool.ts';
import { type SenseParts, senseTools } from './senses.ts';
import { speechTools } from './speech.ts';
import { ytdlpTools } from './ytdlp.ts';

export function mediaTools(parts: SenseParts): Tool[] {
  return [...senseTools(parts), ...speechTools(parts.settings), ...ytdlpTools];
}
