import highlighter from 'highlight.js/lib/common';
import { createElement, type ReactNode } from 'react';

/** Only text and class names are taken from the highlighter's HTML. */
function toSpans(node: Node): ReactNode {
  if (!(node instanceof Element)) return node.textContent;
  return createElement('span', { className: node.className || undefined }, ...Array.from(node.childNodes, toSpans));
}

export default function Highlighted({ code, language }: { code: string; language: string }): ReactNode {
  if (!highlighter.getLanguage(language)) return code;
  const { value } = highlighter.highlight(code, { language });
  return toSpans(new DOMParser().parseFromString(`<body>${value}`, 'text/html').body);
}
