import { hash } from 'node:crypto';

/** Choices that are the same for the same seed. */
export function seeded(seed: number | string) {
  let draws = 0;
  const fraction = () => Number.parseInt(hash('sha256', `${seed} ${draws++}`).slice(0, 8), 16) / 2 ** 32;
  /** A whole number, with both ends included. */
  const between = (least: number, most: number) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    pick: <T>(items: readonly T[]) => items[between(0, items.length - 1)] as T,
    shuffled: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}

export type Random = ReturnType<typeof seeded>;
