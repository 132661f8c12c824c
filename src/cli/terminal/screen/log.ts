import type { Component } from '@earendil-works/pi-tui';
import { type Drawing, fit } from './lines.ts';

/**
 * What has happened. It only grows, so the terminal's own scrollback can hold it: a change to a line that has scrolled
 * away would have everything drawn again.
 */
export class Log implements Component {
  expanded = false;
  readonly #drawings: Drawing[] = [];
  #drawn = { width: 0, expanded: false, count: 0, lines: [] as string[] };

  add(drawing: Drawing): void {
    this.#drawings.push(drawing);
  }

  render(width: number): readonly string[] {
    const view = { width, expanded: this.expanded };
    if (this.#drawn.width !== width || this.#drawn.expanded !== view.expanded) this.invalidate();
    const { count, lines } = this.#drawn;
    const fresh = this.#drawings.slice(count).flatMap((draw) => spaced(draw(view), width));
    this.#drawn = { ...view, count: this.#drawings.length, lines: fresh.length > 0 ? lines.concat(fresh) : lines };
    return this.#drawn.lines;
  }

  invalidate(): void {
    this.#drawn = { ...this.#drawn, count: 0, lines: [] };
  }
}

/** A card's lines and the gap after them. The renderer throws on a line that is too wide. */
export function spaced(lines: readonly string[], width: number): string[] {
  return lines.length > 0 ? [...lines.map((line) => fit(line, width)), ''] : [];
}
