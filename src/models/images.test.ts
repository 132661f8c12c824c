import { expect, test } from 'vitest';
import { PIXEL, user } from '../../tests/fakes/model/harness.ts';
import { repairHistory } from './history.ts';

function imagesSent(count: number, image = PIXEL) {
  const turns = Array.from({ length: count }, () => user('Look', [image]));
  return repairHistory(turns, { takesImages: true })
    .map((turn) => turn.images.length)
    .join('');
}

test('the oldest images make way in batches, so that most requests keep their prefix', () => {
  expect(imagesSent(40)).toBe('1'.repeat(40));
  expect(imagesSent(41)).toBe('0'.repeat(20) + '1'.repeat(21));
  expect(imagesSent(60)).toBe('0'.repeat(20) + '1'.repeat(40));
  expect(imagesSent(4, { ...PIXEL, base64: 'A'.repeat(5_000_000) })).toBe('0011');
});
