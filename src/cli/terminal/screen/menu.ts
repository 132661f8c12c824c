import { visibleWidth } from '@earendil-works/pi-tui';
import { fit, hanging, inline, wrapped } from './lines.ts';
import { accent, dim, unstyled } from './style.ts';

const SHOWN = 9;

export interface Choice {
  label: string;
  /** With one, the choice keeps to a single line. */
  about?: string;
  choose(): Promise<unknown>;
}

/** Choices above the input, taken by number or with the arrows. None is selected at first, so a stray Enter agrees to nothing. */
export class Menu {
  readonly #choices: Choice[];
  #index = -1;

  constructor(choices: Choice[]) {
    this.#choices = choices;
  }

  get selected(): Choice | undefined {
    return this.#choices[this.#index];
  }

  numbered(typed: string): Choice | undefined {
    return /^\d+$/.test(typed) ? this.#choices[Number(typed) - 1] : undefined;
  }

  move(by: 1 | -1): void {
    this.#index = Math.max(0, Math.min(this.#choices.length - 1, this.#index + by));
  }

  render(width: number): string[] {
    const from = Math.max(0, Math.min(this.#index - Math.floor(SHOWN / 2), this.#choices.length - SHOWN));
    const lines = this.#choices.slice(from, from + SHOWN).flatMap(({ label, about }, offset) => {
      const isSelected = from + offset === this.#index;
      const style = isSelected ? accent : unstyled;
      const text = `${from + offset + 1}. ${inline(label)}`;
      const tail = about && dim(`  ${inline(about)}`);
      const room = Math.max(width * 0.7, width - 2 - visibleWidth(tail ?? ''));
      return hanging(
        isSelected ? accent('❯') : ' ',
        tail ? [fit(style(text), Math.floor(room)) + tail] : wrapped(text, width - 2, style),
      );
    });
    const more = this.#choices.length - from - SHOWN;
    return [...lines, dim(`  ${more > 0 ? `${more} more · ` : ''}A number or ↓, then Enter`)].map((line) =>
      fit(line, width),
    );
  }
}
