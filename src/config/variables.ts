/** `${NAME}` in the files that describe outside programs, so that those files need hold no secret. */
import { join } from 'node:path';
import { Problem } from '../contracts/problem.ts';
import { readEnvFile } from './env-file.ts';
import { variableName } from './source.ts';

const REFERENCE = /\$\{(?:env:)?([\w:]+?)(?::-([^}]*))?\}/g;
const NAMES_A_SECRET = /key|token|secret|passw|credential|auth|cookie|(^|_)pat$/i;

/** From the environment, or else from the home's .env. */
function variableIn(home: string, name: string): string | undefined {
  const inFile = () =>
    readEnvFile(join(home, '.env'), process.env).assignments.findLast((set) => set.name === variableName(name));
  return process.env[name] || inFile()?.value?.toString() || undefined;
}

/** Fills in every string of `value`. `onSecret` hears what stands under, or comes from, the name of a secret. */
export function withVariables(value: unknown, home: string, onSecret: (value: string) => void): unknown {
  function note(name: string, text: string): string {
    // Paths and addresses, as under KEY_FILE or AUTH_URL, are what errors must be able to name.
    if (NAMES_A_SECRET.test(name) && !/^(\/|~\/|https?:)/.test(text)) onSecret(text.replace(/^(Bearer|Basic) +/i, ''));
    return text;
  }

  function fill(_: string, name: string, fallback: string | undefined): string {
    const found = variableIn(home, name) ?? fallback;
    if (found === undefined) throw new Problem(`\${${name}} is not set. Set it in the home folder's .env.`);
    return note(name, found);
  }

  return JSON.parse(JSON.stringify(value), (key, member) =>
    typeof member === 'string' ? note(key, member.replace(REFERENCE, fill)) : member,
  );
}
