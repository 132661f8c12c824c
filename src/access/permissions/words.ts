/** One word of a command, with its quotes removed. */
export interface Word {
  text: string;
  /** False if the shell would expand it, so that it may become anything, and any number of words. */
  known: boolean;
}

export const literal = (text: string): Word => ({ text, known: true });

export const ANYTHING: Word = { text: '', known: false };

export const programOf = (word: Word) => word.text.slice(word.text.lastIndexOf('/') + 1);
