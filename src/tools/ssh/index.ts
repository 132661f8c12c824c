import type { Family } from '../tool.ts';
import { commandTools } from './commands.ts';
import { fileTools } from './files.ts';
import type { SshParts } from './target.ts';

export function sshFamily(parts: SshParts): Family {
  return { name: 'SSH', rest: [...commandTools(parts), ...fileTools(parts)] };
}
