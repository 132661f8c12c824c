import { expect, test } from 'vitest';
import { sandboxSettings } from '../../config/sections/sandbox.ts';
import { planNetwork } from './network.ts';
import { isOpen } from './routes.ts';

const plan = (typed) => planNetwork('pasta', sandboxSettings.SANDBOX_ALLOWED_ADDRESSES.parse(typed));

test('a named range opens the private ranges inside it, but never loopback', () => {
  expect(plan('0.0.0.0/0')).toMatchObject({ open: ['0.0.0.0/0'], closed: ['127.0.0.0/8'] });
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

test('the proxy decides by the most specific range, as the routing table does', () => {
  const routes = plan('10.1.2.0/24 192.168.0.0/15');
  const open = ['10.1.2.3', '192.168.7.7', '198.51.100.7'];
  const closed = ['10.1.3.3', '127.0.0.1', '0.0.0.0', '172.20.0.5'];
  expect([...open, ...closed].filter((address) => isOpen(routes, address))).toEqual(open);
});
