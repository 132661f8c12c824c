import { expect, test } from 'vitest';
import { sandboxSettings } from '../../config/sections/sandbox.ts';
import { planNetwork } from './network.ts';

const plan = (typed) => planNetwork('pasta', sandboxSettings.SANDBOX_ALLOWED_ADDRESSES.parse(typed));

test('a named range opens the private ranges inside it, but never loopback', () => {
  expect(plan('0.0.0.0/0')).toMatchObject({ open: ['0.0.0.0/0'], closed: ['0.0.0.0/8', '127.0.0.0/8'] });
});

test('a range or port that is named twice, in any spelling, is planned once', () => {
  expect(plan('10.1.2.3/24 10.1.2.0/24; LOCALHOST:80, 127.0.0.1:80')).toMatchObject({
    open: ['10.1.2.0/24', '0.0.0.0/0'],
    closed: expect.arrayContaining(['10.0.0.0/8']),
    ports: [80],
  });
});

test.each(['nas.local', '127.0.0.1', 'localhost:0', '10.0.0.1:80', '10.0.0.0/33', 'fd00::1'])(
  '%s is refused with the forms that work',
  (typed) => {
    expect(() => plan(typed)).toThrow('localhost:11434');
  },
);
