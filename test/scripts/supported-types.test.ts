import { readFileSync } from 'node:fs';
import { PAGE, withSupportedTypes } from '../../scripts/supported-types';

test('docs/providers.md lists the providers that exist, or needs `npx tsx scripts/supported-types.ts`', () => {
  const page = readFileSync(PAGE, 'utf8').replaceAll('\r\n', '\n');
  expect(page).toBe(withSupportedTypes(page));
});

test('a page without the markers is refused', () => {
  expect(() => withSupportedTypes('# Providers')).toThrow('markers');
});
