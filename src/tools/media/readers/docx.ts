import mammoth from 'mammoth';
import { toMarkdown } from './parts/markdown.ts';
import { officeZip, runReader } from './parts/reader.ts';

await runReader('a Word document', async (bytes) => {
  const { value: html } = await mammoth.convertToHtml(
    { buffer: officeZip(bytes) },
    {
      styleMap: ['p.Title => h1:fresh', 'comment-reference => sup'],
      convertImage: mammoth.images.imgElement(async () => ({ src: '' })),
    },
  );
  return toMarkdown(html);
});
