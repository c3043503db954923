/** Every item of a paginated list. `itemsOf` picks the items out of one page. */
export async function listAll<Page, T>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => T[] | undefined,
): Promise<T[]> {
  const items: T[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

/** What `findIn` finds in the first page that has it. Later pages are not fetched. */
export async function findFirst<Page, T>(
  pages: AsyncIterable<Page>,
  findIn: (page: Page) => T | undefined,
): Promise<T | undefined> {
  for await (const page of pages) {
    const found = findIn(page);
    if (found) return found;
  }
  return undefined;
}

/** The pages of a call for which the SDK has no paginator. */
export async function* paginate<Page>(
  getPage: (token: string | undefined) => Promise<Page>,
  nextToken: (page: Page) => string | undefined,
): AsyncGenerator<Page> {
  let token: string | undefined;
  do {
    const page = await getPage(token);
    yield page;
    token = nextToken(page);
  } while (token);
}
