import type { Tool } from '../tool.ts';
import { grep } from './grep.ts';
import { readFile } from './read.ts';
import { glob, listFiles } from './search.ts';
import { applyFileEdit, writeFile } from './write.ts';

export const fileTools: Tool[] = [readFile, writeFile, applyFileEdit, listFiles, glob, grep];
