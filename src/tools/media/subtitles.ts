import { clock } from './clock.ts';

const PARAGRAPH_SECS = 30;
const CUE = /^(\d+):(\d\d):(\d\d)[,.]\d+ -->.*\n((?:.+\n?)*)/gm;

/** The words of SRT subtitles, in paragraphs that begin with their time. */
export function subtitleText(srt: string): string {
  const paragraphs: { secs: number; lines: string[] }[] = [];
  let previous = '';
  for (const [, hours, minutes, seconds, cue = ''] of srt.replaceAll('\r', '').matchAll(CUE)) {
    const secs = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
    for (const line of cue.split('\n').map((line) => line.replace(/<\/?[a-z][^<>]*>/g, '').trim())) {
      // Automatic subtitles roll: each cue repeats the last line of the one before.
      if (!line || line === previous) continue;
      previous = line;
      const open = paragraphs.at(-1);
      if (open && secs < open.secs + PARAGRAPH_SECS) open.lines.push(line);
      else paragraphs.push({ secs, lines: [line] });
    }
  }
  return paragraphs.map(({ secs, lines }) => `[${clock(secs)}] ${lines.join(' ')}`).join('\n');
}
