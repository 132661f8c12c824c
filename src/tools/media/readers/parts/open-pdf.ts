import { getDocumentProxy } from 'unpdf';
import { Unreadable } from './reader.ts';

export function openPdf(bytes: Buffer) {
  return getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error: Error) => {
    throw error.name === 'PasswordException' ? new Unreadable('it has a password. Ask for a copy without one') : error;
  });
}
