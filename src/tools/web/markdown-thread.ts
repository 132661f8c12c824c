// Runs as a thread of markdown.ts: finds the readable part of one page.
import { parentPort, workerData } from 'node:worker_threads';
import { Defuddle } from 'defuddle/node';
import { parseHTML } from 'linkedom';
import type { HtmlPage, WebPage } from './markdown.ts';

const { url, html }: HtmlPage = workerData;

// A page may leave these tags out, and linkedom does not supply them as a browser does.
const whole =
  /<body[\s>]/i.test(html) && /<html[\s>]/i.test(html)
    ? html
    : `<html><body>${html.replace(/<\/?(!doctype|html|head|body)(\s[^<>]*)?>/gi, '')}</body></html>`;
const { document } = parseHTML(whole);
for (const image of document.querySelectorAll('img[src^="data:"]')) image.remove();

for (const unseen of document.querySelectorAll('style, template, script:not([type*="json"], [type*="math"])'))
  unseen.remove();

// Finding the readable part can take longer than is allowed, so the bare text goes first.
// biome-ignore lint/performance/useDomNodeTextContent: it puts blocks on lines of their own.
const text = document.body.innerText.replace(/\n\s+/g, '\n').trim();
parentPort?.postMessage({ url, title: document.title, markdown: text } satisfies WebPage);

// With `useAsync` it would ask third parties about some pages, past the guard.
const { title, content } = await Defuddle(document, url, { markdown: true, useAsync: false });
parentPort?.postMessage({ url, title, markdown: content } satisfies WebPage);
