import { expect, test } from 'vitest';
import { toText } from '../config/text-file.ts';
import { checklistIn } from './heartbeat.ts';
import { slotAfter, slotsFrom } from './slots.ts';
import { readWhen } from './when.ts';
import { describeTiming } from './wording.ts';
import { readZone } from './zone.ts';

/** A Friday. */
const NOW = '2027-01-15T12:00:00Z';

const read = (when, now = NOW, zone = 'Europe/Berlin') => readWhen(when, { zone, nowMs: Date.parse(now) }, 60);

function slots(when, count, now = NOW) {
  const timed = read(when, now);
  return slotsFrom(timed, slotAfter(timed, Date.parse(now)), count).map((slot) => slot.toISOString().slice(0, 16));
}

test.each([
  [{ kind: 'once', delaySecs: 600 }, 'once (Europe/Berlin)', ['2027-01-15T12:10']],
  [{ kind: 'once', time: '9:00' }, 'once (Europe/Berlin)', ['2027-01-16T08:00']],
  [{ kind: 'once', date: '2027-07-01', time: '09:00', timezone: 'utc+3' }, 'once (UTC+3)', ['2027-07-01T06:00']],
  [{ kind: 'once', date: '2027-03-28', time: '02:30' }, 'once (Europe/Berlin)', ['2027-03-28T01:00']],
  [
    { kind: 'once', time: '09:00', timezone: 'GMT+05:30', cron: '', everyHours: 0, weekdays: [] },
    'once (UTC+5:30)',
    ['2027-01-16T03:30'],
  ],
  [
    { kind: 'interval', everyMinutes: 90 },
    'every 1 h 30 min (Europe/Berlin)',
    ['2027-01-15T13:30', '2027-01-15T15:00'],
  ],
  [
    { kind: 'interval', everyHours: 48, time: '14:00' },
    'every 2 days (Europe/Berlin)',
    ['2027-01-15T13:00', '2027-01-17T13:00'],
  ],
  [
    { kind: 'interval', everyHours: 24, time: '14:00' },
    'every day at 14:00 (Europe/Berlin)',
    ['2027-01-15T13:00', '2027-01-16T13:00'],
  ],
  [
    { kind: 'cron', time: '08:15', weekdays: ['sun', 'tue'], timezone: 'america/new york' },
    'every Tuesday and Sunday at 08:15 (America/New_York)',
    ['2027-01-17T13:15', '2027-01-19T13:15'],
  ],
  [
    { kind: 'cron', cron: '0 9,18 * * MON-FRI' },
    'every weekday at 09:00 and 18:00 (Europe/Berlin)',
    ['2027-01-15T17:00', '2027-01-18T08:00'],
  ],
  [
    { kind: 'cron', cron: '0 9 * * sat-sun' },
    'every Saturday and Sunday at 09:00 (Europe/Berlin)',
    ['2027-01-16T08:00', '2027-01-17T08:00'],
  ],
  [
    { kind: 'cron', cron: '0 0 29 feb *' },
    'by the cron line 0 0 29 feb * (Europe/Berlin)',
    ['2028-02-28T23:00', '2032-02-28T23:00'],
  ],
  [
    { kind: 'cron', cron: '@monthly', timezone: 'UTC-5' },
    'by the cron line @monthly (UTC-5)',
    ['2027-02-01T05:00', '2027-03-01T05:00'],
  ],
])('%j runs %s', (when, words, first) => {
  expect(describeTiming(read(when))).toBe(words);
  expect(slots(when, 2)).toEqual(first);
});

test.each([
  [
    { kind: 'once', date: '2027-01-15', time: '12:59' },
    '2027-01-15 12:59 is in the past. It is now Fri 15 Jan 2027, 13:00 in Europe/Berlin.',
  ],
  [{ kind: 'once', date: '2027-02-30', time: '09:00' }, 'There is no such date as 2027-02-30.'],
  [{ kind: 'once', date: '03/04/2027', time: '09:00' }, '"03/04/2027" is not a date.'],
  [{ kind: 'once', date: '2027-03-04' }, 'Give a time of day for 2027-03-04.'],
  [{ kind: 'once', time: '25:00' }, '"25:00" is not a time of day.'],
  [{ kind: 'once', delaySecs: 1e300 }, 'more than ten years away'],
  [{ kind: 'once', date: '9999-01-01', time: '09:00' }, 'more than ten years away'],
  [{ kind: 'once', time: '09:00', weekdays: ['mon'] }, 'cannot have weekdays'],
  [{ kind: 'once' }, 'Give a delay, or a time'],
  [{ kind: 'once', time: '09:00', timezone: 'Mars/Olympus' }, '"Mars/Olympus" is not a known time zone.'],
  [{ kind: 'once', time: '09:00', timezone: 'IST' }, '"IST" is not a known time zone.'],
  [{ kind: 'once', time: '09:00', timezone: 'UTC+25' }, '"UTC+25" is not a known time zone.'],
  [{ kind: 'interval', everyMinutes: 0.5 }, 'at least 1 min apart'],
  [{ kind: 'interval', everyMinutes: -5 }, 'a positive number'],
  [{ kind: 'cron', cron: '0 9 * * 1#2' }, '"1#2" is not supported as a cron weekday.'],
  [{ kind: 'cron', cron: '0 9 L * *' }, '"L" is not supported as a cron day of month.'],
  [{ kind: 'cron', cron: '*/0 9 * * *' }, '"*/0" is not supported as a cron minute.'],
  [{ kind: 'cron', cron: '0 0 9 * * *' }, 'Give five fields'],
  [{ kind: 'cron', cron: '0 24 * * *' }, 'A cron hour is from 0 to 23, not 24.'],
  [{ kind: 'cron', cron: '0 22-2 * * *' }, '"22-2" runs backwards'],
  [{ kind: 'cron', cron: '0 9 30 2 *' }, 'names a date that never comes'],
])('%j is refused', (when, message) => {
  expect(() => read(when)).toThrow(message);
});

test('only a time of day needs a zone', () => {
  expect(read({ kind: 'interval', everyHours: 2 }, NOW, null).zone).toBe(null);
  expect(() => read({ kind: 'cron', time: '09:00' }, NOW, null)).toThrow('A time zone is needed');
});

test('local times that a clock change skips or repeats run once, whenever the question is asked', () => {
  const halfHourly = { kind: 'cron', cron: '*/30 * * * *' };
  expect(slots(halfHourly, 3, '2027-03-28T00:10Z')).toEqual([
    '2027-03-28T00:30',
    '2027-03-28T01:00',
    '2027-03-28T01:30',
  ]);
  // It is 02:40 for the first time in Berlin, and 01:10 for the second time in New York.
  expect(slots({ kind: 'cron', time: '02:30' }, 1, '2027-10-31T00:40Z')).toEqual(['2027-10-31T01:30']);
  expect(slots({ kind: 'cron', time: '01:30', timezone: 'America/New_York' }, 1, '2027-11-07T06:10Z')).toEqual([
    '2027-11-08T06:30',
  ]);
});

test('HEARTBEAT.md has content only if it says something', () => {
  const checklist = (text, encoding = 'utf8') => checklistIn(toText(Buffer.from(text, encoding)));
  expect(checklist('\uFEFF# Heartbeat\r\n\r\n<!-- Add\r\nchecks. -->\r\n- [ ]\r\n* \r\n1.\r\n---\r\n')).toBe(undefined);
  expect(checklist('\uFEFF# Heartbeat\r\n- [ ] Is the disk full?\r\n')).toBe('# Heartbeat\n- [ ] Is the disk full?');
  expect(checklist('\uFEFF- Disk', 'utf16le')).toBe('- Disk');
  expect(checklist('- Café', 'latin1')).toBe('- Café');
  expect(() => checklist('x'.repeat(20_001))).toThrow('longer than 20000');
});

test('a zone is found by its city alone', () => {
  expect(['berlin', 'New York'].map(readZone)).toEqual(['Europe/Berlin', 'America/New_York']);
});
