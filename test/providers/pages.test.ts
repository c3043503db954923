import { findFirst, listAll, paginate } from '../../lambdas/providers/shared/pages';

const PAGES = {
  start: { items: [1, 2], next: 'b' },
  b: { next: 'c' },
  c: { items: [3], next: 'd' },
  d: { items: [4] },
};
const getPage = jest.fn(async (token = 'start') => PAGES[token]);
const pages = () => paginate(getPage.mockClear(), (page) => page.next);

test('a list follows every token, also past an empty page', async () => {
  expect(await listAll(pages(), (page) => page.items)).toEqual([1, 2, 3, 4]);
});

test('a search fetches no page after its match', async () => {
  expect(await findFirst(pages(), (page) => page.items?.find((item) => item > 2))).toBe(3);
  expect(getPage.mock.calls).toEqual([[undefined], ['b'], ['c']]);
});
