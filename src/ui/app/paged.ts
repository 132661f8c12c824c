import { useState } from 'react';
import { useLoad } from './data.ts';

/** A list that the API gives a page at a time. A change can move an item between pages, so a reload reads all that are shown. */
export function usePaged<Item>(
  key: string,
  read: (before: string | undefined, signal: AbortSignal) => Promise<{ items: Item[]; next?: string }>,
) {
  const [pages, setPages] = useState(1);

  const list = useLoad(key, async (signal) => {
    const items: Item[] = [];
    let before: string | undefined;
    for (let page = 0; page < pages && (page === 0 || before); page++) {
      const found = await read(before, signal);
      items.push(...found.items);
      before = found.next;
    }
    return { items, more: before !== undefined };
  });

  function showMore(): void {
    setPages(pages + 1);
    list.reload();
  }
  return { ...list, showMore };
}
