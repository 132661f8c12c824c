import type { Workspace } from '../../sandbox/sandbox.ts';
import { type Format, formatOf } from '../documents/formats.ts';

interface OpenFile extends AsyncDisposable {
  /** Undefined for plain text, and for what is no text and of no known format. */
  format: Format | undefined;
  chunks: AsyncIterable<Uint8Array>;
}

/** Looks at the start of a file, which is still among its `chunks`. */
export async function openFile(path: string, workspace: Workspace): Promise<OpenFile> {
  const rest = workspace.read(path)[Symbol.asyncIterator]();
  const { value: start = new Uint8Array() } = await rest.next();
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield start;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return {
    format: formatOf(path, start),
    chunks: chunks(),
    [Symbol.asyncDispose]: async () => void (await rest.return?.()),
  };
}
