import { type Random, seeded } from './random.ts';

const { PROPERTY_SEED = '1', PROPERTY_CASES } = process.env;

/**
 * Checks one case for each seed from PROPERTY_SEED on. `check` reports what kinds of case it met through `saw`, and each
 * kind in `covers` must turn up in a tenth of them, or the property would hold for want of trying.
 */
export async function forAll(
  { cases, covers = [] }: { cases: number; covers?: string[] },
  check: (random: Random, saw: (kind: string) => void) => unknown,
) {
  const count = Number(PROPERTY_CASES ?? cases);
  const seen = new Map(covers.map((kind) => [kind, new Set<number>()]));
  for (let seed = Number(PROPERTY_SEED); seed < Number(PROPERTY_SEED) + count; seed++) {
    try {
      await check(seeded(seed), (kind) => seen.get(kind).add(seed));
    } catch (error) {
      error.message = `With PROPERTY_SEED=${seed} PROPERTY_CASES=1: ${error.message}`;
      throw error;
    }
  }
  for (const [kind, { size }] of seen) {
    if (count >= cases && size < count / 10) throw new Error(`Only ${size} of ${count} cases had this: ${kind}.`);
  }
}

/** From `least` to `most` of what `make` gives. */
export function several<T>(random: Random, least: number, most: number, make: () => T): T[] {
  return Array.from({ length: random.between(least, most) }, make);
}
