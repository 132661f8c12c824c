/** Every item of a list that the API gives a page at a time. */
export async function* everyItem<Item>(read: (before?: string) => Promise<{ items: Item[]; next?: string }>) {
  let before: string | undefined;
  do {
    const page = await read(before);
    yield* page.items;
    before = page.next;
  } while (before);
}
