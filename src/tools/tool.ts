import type { z } from 'zod';
import type { Role } from '../contracts/access.ts';
import type { CallResult } from '../contracts/transcript.ts';
import type { Workspace } from '../sandbox/sandbox.ts';
import type { CallScope } from '../tasks/calls.ts';
import type { Tasks } from '../tasks/tasks.ts';

export interface ToolContext {
  call: CallScope;
  workspace: Workspace;
  tasks: Tasks;
  /** The tools that this call's task may use, with the names of their families. */
  enabled: ListedTool[];
  signal: AbortSignal;
  /** Shows watchers the latest output of work in progress. */
  showOutput(latest: string): void;
}

/** The call is not over. It holds no worker meanwhile, and runs again when its task is woken or at `until`. */
export interface Waiting {
  waiting: true;
  until?: Date;
}

/** A string is a success. */
export type ToolOutcome = string | CallResult | Waiting;

export interface Tool<Input extends z.ZodType = z.ZodType> {
  name: string;
  description: string;
  /**
   * What a second run would do, which decides what happens when a crash leaves a call unfinished: `read` and
   * `idempotent` run again, a `job` runs again to re-attach, and `once` is reported as of unknown outcome.
   */
  effect: 'read' | 'idempotent' | 'job' | 'once';
  /** Runs after the calls before it have settled and before later ones start. Others run side by side. */
  alone?: boolean;
  /** The least role that may use it. */
  needs?: Role;
  input: Input;
  /** What this call works on, for people watching: a command, a path. */
  subject?(args: z.output<Input>): string;
  run(args: z.output<Input>, context: ToolContext): Promise<ToolOutcome>;
}

export interface Family {
  name: string;
  core?: Tool[];
  rest?: Tool[];
}

export interface ListedTool {
  tool: Tool;
  family: string;
  core: boolean;
}

export function defineTool<Input extends z.ZodType>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

/** The result of a call that could not do what was asked. `text` tells the model why, and what to try. */
export function failure(text: string): CallResult {
  return { ok: false, text };
}
