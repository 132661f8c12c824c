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

// With `useAsync` it would ask third parties about some pages, past the guard.
const { title, content } = await Defuddle(document, url, { markdown: true, useAsync: false });
parentPort?.postMessage({ url, title, markdown: content } satisfies WebPage);
