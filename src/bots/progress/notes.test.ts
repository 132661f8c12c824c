import { expect, test } from 'vitest';
import { notesDue } from './notes.ts';

test('a short task gets no note, and a day of work fewer than thirty', () => {
  const minutes = [0.2, 0.25, 1.9, 2, 59, 60, 24 * 60];
  expect(minutes.map((age) => notesDue(age * 60_000))).toEqual([0, 1, 1, 2, 4, 5, 28]);
});
