import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Settings } from '../config/settings.ts';
import { plain } from '../text/markdown.ts';
import { createSecrets, maskWithin } from './masking.ts';

function secretsOf(values) {
  const settings = Settings.parse(values);
  return createSecrets(() => settings);
}

test('secret settings are masked, in families too, and others are not', () => {
  const { mask } = secretsOf({
    TELEGRAM_TOKEN: '4242:bot-secret',
    AGENT_MODEL_ID: 'a-long-model-name',
    OPENAI_BASE_PROVIDERS: [{ NAME: 'a-long-name', API_KEY: 'provider-secret' }],
  });
  expect(mask('/bot4242:bot-secret/getMe provider-secret a-long-name a-long-model-name provider-secret')).toBe(
    '/bot[secret]/getMe [secret] a-long-name a-long-model-name [secret]',
  );
});

test('a secret is found in URLs and in JSON', () => {
  const key = 'a+b/c "d"\\(e)';
  const { mask } = secretsOf({ OPENAI_API_KEY: key });
  expect(mask(`?key=${encodeURIComponent(key)}&${new URLSearchParams({ key })}`)).toBe('?key=[secret]&key=[secret]');
  expect(mask(JSON.stringify({ key }))).toBe('{"key":"[secret]"}');
  expect(mask(JSON.stringify(JSON.stringify(key)))).toBe('"\\"[secret]\\""');
});

test('a secret is found after it was escaped for Markdown', () => {
  const key = 'pass#word&more*';
  expect(secretsOf({ OPENAI_API_KEY: key }).mask(plain(`Use ${key} today`))).toBe('Use [secret] today');
});

test.each([
  ['postgres://app:p%40ssphrase@db/app', 'p@ssphrase', 'postgres://app:[secret]@db/app [secret]'],
  ['postgres://db/app?password=passphrase', 'passphrase', 'postgres://db/app?password=[secret] [secret]'],
  ['postgres://postgres:postgres@db/app', 'postgres', 'postgres://postgres:[secret]@db/app postgres'],
  ['postgres://app:pw@db/app', 'pwd', 'postgres://app:[secret]@db/app pwd'],
  ['postgres://app@db:5432/app', '5432', 'postgres://app@db:5432/app 5432'],
])('of %s only the password is masked', (DATABASE_URL, word, masked) => {
  expect(secretsOf({ DATABASE_URL }).mask(`${DATABASE_URL} ${word}`)).toBe(masked);
});

test("an event's details are masked and its structure is not, while a call's arguments have none", () => {
  const { mask } = secretsOf({ OPENAI_API_KEY: 'terminal', GROQ_API_KEY: 'children' });
  const look = { icon: 'terminal', awaits: 'children' };
  expect(maskWithin({ look, details: { call: 'echo terminal' } }, mask)).toEqual({
    look,
    details: { call: 'echo [secret]' },
  });
  expect(maskWithin({ data: 'terminal', userId: 'children' }, mask, { isForeign: true })).toEqual({
    data: '[secret]',
    userId: '[secret]',
  });
});

test('short keys leave ordinary text alone', () => {
  const text = 'Wait... none of ollama is secret.';
  expect(secretsOf({ OPENAI_API_KEY: '...', GROQ_API_KEY: 'none', OLLAMA_API_KEY: 'ollama' }).mask(text)).toBe(text);
});

test('an added secret is masked whole, though it starts with another', () => {
  const { mask, add } = secretsOf({ OPENAI_API_KEY: 'shared-start' });
  expect(mask('shared-start-and-more')).toBe('[secret]-and-more');
  add('shared-start-and-more');
  expect(mask('shared-start-and-more')).toBe('[secret]');
});

test('text that is still being written holds back the start of a secret', () => {
  const { add, maskUnfinished } = secretsOf({});
  add('token-0123456789');
  expect(maskUnfinished('It is token-0123')).toBe('It is ');
  expect(maskUnfinished('It is token-0123456789')).toBe('It is [secret]');
  expect(maskUnfinished('It is token-free')).toBe('It is token-free');
});

test('what a cut leaves of a secret is masked on both sides of it, and text that only resembles it is not', () => {
  const key = 'sk-live-4f9a8c7e2b1d';
  const { mask } = secretsOf({ OPENAI_API_KEY: key });
  for (const gap of ['…', ' […] ', '\n[… left out …]\n'])
    for (let at = 4; at <= key.length - 4; at++)
      expect(mask(`a=${key.slice(0, at)}${gap}${key.slice(at)};`)).toBe(`a=[secret]${gap}[secret];`);

  const innocent = 'KEY=sk-live-... or sk-live-0000… and … 2b1d, sk-…';
  expect(mask(innocent)).toBe(innocent);
});

test("an SSH secret's file is masked before its first use", () => {
  const FILE = new URL('../../tests/samples/filters.txt', import.meta.url).pathname;
  const { mask } = secretsOf({ SECRETS: [{ NAME: 'deploy', FILE, HOSTS: 'app.example' }] });
  expect(mask(readFileSync(FILE, 'utf8').trim())).toBe('[secret]');
});
