import { isUtf8 } from 'node:buffer';
import { Problem } from '../../../contracts/problem.ts';
import { decoderOf, encode } from '../../../system/charsets.ts';
import { UTF8 } from '../../../system/encoding.ts';

/** A file as a string from which its very bytes can be had again. */
export interface View {
  original: string;
  /** A text as it would stand in `original`. */
  of(text: string): string;
  /** The other way round. */
  show(part: string): string;
  toBytes(edited: string): Buffer;
}

/** Latin-1 maps bytes to characters one to one, so stray bytes stay as they are. */
function viewOfBytes(file: Buffer): View {
  return {
    original: file.toString('latin1'),
    of: (text) => Buffer.from(text).toString('latin1'),
    show: (part) => Buffer.from(part, 'latin1').toString(),
    toBytes: (edited) => Buffer.from(edited, 'latin1'),
  };
}

const same = (text: string) => text;

function viewOfOther(file: Buffer, encoding: string): View {
  // A byte-order mark stays in the text, so that it is written again.
  const decoder = decoderOf(encoding, true);
  const original = decoder.decode(file);
  function exactly(text: string): Buffer | undefined {
    const bytes = encode(text, encoding);
    return bytes && decoder.decode(bytes) === text ? bytes : undefined;
  }
  function toBytes(edited: string): Buffer {
    const refusal = (cause: string) => new Problem(`Nothing was changed: the file is in ${encoding}, ${cause}`);
    if (!exactly(original)?.equals(file)) throw refusal('but has bytes that an edit would lose. Use a command.');
    const bytes = exactly(edited);
    if (bytes) return bytes;
    const misfit = [...new Set(edited)].find((character) => !exactly(character));
    throw refusal(`which has no "${misfit}". Leave that out, or convert the file with iconv.`);
  }
  return { original, of: same, show: same, toBytes };
}

export function viewOf(file: Buffer, encoding: string): View {
  if (encoding !== UTF8) return viewOfOther(file, encoding);
  if (!isUtf8(file)) return viewOfBytes(file);
  return { original: file.toString(), of: same, show: same, toBytes: (edited) => Buffer.from(edited) };
}
