import { extractFormFields, extractText, getDocumentProxy } from 'unpdf';
import { runReader, Unreadable } from './reader.ts';

const NO_TEXT = '[No text: this page is blank, or is a scan.]';

await runReader('a PDF', async (bytes) => {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error: Error) => {
    throw error.name === 'PasswordException' ? new Unreadable('it has a password. Ask for a copy without one') : error;
  });
  const { text: pages, totalPages } = await extractText(pdf);
  const filled = (await extractFormFields(pdf)).filter(({ value }) => value);

  const sections = pages.map((text, index) => `## Page ${index + 1} of ${totalPages}\n\n${text.trim() || NO_TEXT}`);
  if (filled.length > 0) {
    sections.push(`## Form fields\n\n${filled.map(({ name, value }) => `${name}: ${value}`).join('\n')}`);
  }
  return sections.join('\n\n');
});
