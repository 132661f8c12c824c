import type { Tone } from './badge.tsx';

const LEAST_SHOWN = 0.008;

export function percent(share: number): string {
  return `${100 * share}%`;
}

/** A stretch of a track, with `from` and `share` between 0 and 1. Screen readers skip it, so say its number beside it. */
export function Bar({ share, from = 0, tone = 'accent' }: { share: number; from?: number; tone?: Tone }) {
  const width = share > 0 ? Math.min(Math.max(share, LEAST_SHOWN), 1) : 0;
  return (
    <svg className={`track tone-${tone}`} aria-hidden="true">
      <rect x={percent(Math.min(Math.max(from, 0), 1 - width))} width={percent(width)} height="100%" rx="3" />
    </svg>
  );
}
