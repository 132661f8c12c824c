import type { Act } from '../contracts/channel.ts';

const KEEP_MS = 5000;

function keyOf(act: Act): string | undefined {
  return act.kind === 'message' && act.bundle ? `${act.address} ${act.sender.id} ${act.bundle.key}` : undefined;
}

/**
 * In a group, only the last part of an album or a long paste may call on the bot. The parts before it are talk among
 * members until then, and so are held in memory for a moment and never stored.
 */
export class Overheard {
  readonly #parts = new Set<Act>();

  keep(act: Act): void {
    if (act.kind !== 'message' || !act.bundle?.mayGoOn) return;
    this.#parts.add(act);
    setTimeout(() => this.#parts.delete(act), KEEP_MS).unref();
  }

  /** They stay, as the caller may fail to store them. Storing one again does nothing. */
  before(act: Act): Act[] {
    return [...this.#parts].filter((part) => keyOf(part) === keyOf(act));
  }
}
