import { expect, test } from 'vitest';
import { subtitleText } from './subtitles.ts';

test('rolling subtitles give each line once, in paragraphs with their time', () => {
  const srt = [
    '1\n00:00:01,000 --> 00:00:03,000\n<i>first</i> line\n',
    '2\n00:00:03,000 --> 00:00:05,000\nfirst line\n42\n',
    '3\n00:00:05,000 --> 00:00:06,000\n',
    '4\n01:02:03,000 --> 01:02:05,000\n1 < 2',
  ].join('\n');

  expect(subtitleText(srt.replaceAll('\n', '\r\n'))).toBe('[0:01] first line 42\n[1:02:03] 1 < 2');
});
