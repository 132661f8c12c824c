import { extractImages } from 'unpdf';
import { fitted } from './parts/fit.ts';
import { openPdf } from './parts/open-pdf.ts';
import { runReader, Unreadable } from './parts/reader.ts';

/** Prints the largest picture on a page of a PDF, which for a scan is the page. */
await runReader('a PDF', async (bytes) => {
  const number = Number(process.argv[3]);
  const pdf = await openPdf(bytes);
  if (number > pdf.numPages) throw new Unreadable(`its last page is ${pdf.numPages}`);

  const [largest] = (await extractImages(pdf, number)).sort((a, b) => b.data.length - a.data.length);
  if (!largest) throw new Unreadable(`page ${number} has no picture`);
  const { data, width, height } = largest;
  const { rotate } = await pdf.getPage(number);
  return fitted({ data: Buffer.from(data.buffer, data.byteOffset, data.length), width, height }, rotate);
});
