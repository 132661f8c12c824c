import { posix } from 'node:path';
import { DOMParser, type Element } from '@xmldom/xmldom';
import { unzipSync } from 'fflate';
import { tableRow } from './parts/markdown.ts';
import { officeZip, runReader } from './parts/reader.ts';

const PRESENTATION = 'ppt/presentation.xml';

const within = (element: Element, name: string) => [...element.getElementsByTagNameNS('*', name)];

function paragraphText(paragraph: Element): string {
  const pieces = within(paragraph, '*').filter(({ localName }) => localName === 't' || localName === 'br');
  return pieces.map((piece) => (piece.localName === 'br' ? '\n' : piece.textContent)).join('');
}

function linesOf(element: Element): string[] {
  if (element.localName === 'p') return [paragraphText(element)].filter((line) => line.trim());
  if (element.localName === 'tr') return [tableRow(within(element, 'tc').map((cell) => linesOf(cell).join(' ')))];
  // The same content again, for older programs.
  if (element.localName === 'Fallback') return [];
  return [...element.children].flatMap(linesOf);
}

await runReader('a PowerPoint presentation', (bytes) => {
  const files = unzipSync(officeZip(bytes), { filter: ({ name }) => /\.(xml|rels)$/.test(name) });

  function part(path: string): Element {
    const xml = files[path];
    const root = xml && new DOMParser().parseFromString(new TextDecoder().decode(xml), 'text/xml').documentElement;
    if (!root) throw new Error(`it has no ${path}`);
    return root;
  }

  function linksOf(path: string) {
    const { dir, base } = posix.parse(path);
    return within(part(`${dir}/_rels/${base}.rels`), 'Relationship').map((link) => ({
      id: link.getAttribute('Id'),
      kind: posix.basename(link.getAttribute('Type') ?? ''),
      path: posix.resolve('/', dir, link.getAttribute('Target') ?? '').slice(1),
    }));
  }

  function notesOf(slide: string): string[] {
    const pages = linksOf(slide).filter(({ kind }) => kind === 'notesSlide');
    const shapes = pages.flatMap(({ path }) => within(part(path), 'sp'));
    return shapes.filter((shape) => within(shape, 'ph')[0]?.getAttribute('type') === 'body').flatMap(linesOf);
  }

  // The files' names keep the order in which slides were made, not that in which they are shown.
  const links = linksOf(PRESENTATION);
  const slides = within(part(PRESENTATION), 'sldId').flatMap(
    (slide) => links.find(({ id }) => id === slide.getAttribute('r:id'))?.path ?? [],
  );
  return slides
    .map((slide, index) => {
      const notes = notesOf(slide);
      const lines = [...linesOf(part(slide)), ...(notes.length > 0 ? ['', 'Notes:', ...notes] : [])];
      return `## Slide ${index + 1}\n\n${lines.join('\n') || '[No text.]'}`;
    })
    .join('\n\n');
});
