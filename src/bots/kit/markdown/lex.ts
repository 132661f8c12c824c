import { type MarkedToken, type Token, Tokenizer } from 'marked';
import { lexWithin } from '../../../client/bounded-lexer.ts';

const MAX_LENGTH = 100_000;

/** HTML and link definitions stay text: marked would hide a definition, and footnotes look like one. */
class TextOnlyTokenizer extends Tokenizer {
  override html = () => undefined;
  override tag = () => undefined;
  override def = () => undefined;
}

export const lex = (markdown: string) => lexWithin(MAX_LENGTH, markdown, { tokenizer: new TextOnlyTokenizer() });

/** marked's `Token` leaves room for extensions, and none is installed. */
export const builtIn = (tokens: Token[]) => tokens as MarkedToken[];
