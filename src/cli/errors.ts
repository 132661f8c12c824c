import { messageOf } from '../contracts/problem.ts';

/** A failure whose message gives the cause and the fix. */
export class CliError extends Error {
  override readonly name = 'CliError';
}

/** The command line is wrong. */
export class UsageError extends CliError {}

// By name, as importing the classes would load their folders for every command.
const EXPLAINED = new Set(['CliError', 'Problem', 'SettingsError', 'MigrationError', 'ApiError', 'ModelError']);

/** Whether a person is better served by the message alone than by a stack. */
export function isExplained(error: unknown): error is Error {
  return error instanceof Error && EXPLAINED.has(error.name);
}

/** What a person should read in place of a stack, if anything. */
export function explanationOf(error: unknown): string | undefined {
  if (error instanceof TypeError && error.message === 'fetch failed') return 'The service cannot be reached.';
  return isExplained(error) ? error.message : undefined;
}

/** For `.catch`: rethrows a failure as `lead`, followed by its cause. */
export function explainAs(lead: string): (error: unknown) => never {
  return (error) => {
    if (isExplained(error)) throw error;
    const cause = error instanceof AggregateError ? error.errors[0] : error;
    throw new CliError(`${lead}\n${messageOf(cause)}`);
  };
}
