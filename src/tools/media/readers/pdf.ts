import { extractFormFields, extractText } from 'unpdf';
import { openPdf } from './parts/open-pdf.ts';
import { runReader } from './parts/reader.ts';

const NO_TEXT = '[No text. If it is a scan, describe_image_file with this page shows it.]';

await runReader('a PDF', async (bytes) => {
  const pdf = await openPdf(bytes);
  const { text: pages, totalPages } = await extractText(pdf);
  const filled = (await extractFormFields(pdf)).filter(({ value }) => value);

  const sections = pages.map((text, index) => `## Page ${index + 1} of ${totalPages}\n\n${text.trim() || NO_TEXT}`);
  if (filled.length > 0) {
    sections.push(`## Form fields\n\n${filled.map(({ name, value }) => `${name}: ${value}`).join('\n')}`);
  }
  return sections.join('\n\n');
});
