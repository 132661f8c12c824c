import { argon2, randomBytes, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';

// OWASP's minimum for argon2id. Each hash carries its own, so these can be raised.
const COSTS = { memory: 19_456, passes: 2, parallelism: 1 };
const FORMAT = /^\$argon2id\$v=19\$m=(\d+),t=(\d+),p=(\d+)\$([^$]+)\$([^$]+)$/;

const base64 = (bytes: Buffer) => bytes.toString('base64').replaceAll('=', '');

function derive(password: string, nonce: Buffer, costs: typeof COSTS): Promise<Buffer> {
  // The same characters can be typed as different code points on different keyboards.
  return promisify(argon2)('argon2id', { message: password.normalize('NFKC'), nonce, tagLength: 32, ...costs });
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  const tag = await derive(password, salt, COSTS);
  return `$argon2id$v=19$m=${COSTS.memory},t=${COSTS.passes},p=${COSTS.parallelism}$${base64(salt)}$${base64(tag)}`;
}

/** With no hash it takes just as long to say no, so that timing does not tell which logins exist. */
export async function isPassword(password: string, stored: string | null | undefined): Promise<boolean> {
  const [, memory, passes, parallelism, salt, tag] = FORMAT.exec(stored ?? '') ?? [];
  if (!salt || !tag) {
    await hashPassword(password);
    return false;
  }
  const costs = { memory: Number(memory), passes: Number(passes), parallelism: Number(parallelism) };
  return timingSafeEqual(await derive(password, Buffer.from(salt, 'base64'), costs), Buffer.from(tag, 'base64'));
}
