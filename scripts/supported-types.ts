// Writes the list of types with a direct provider into docs/providers.md: npx tsx scripts/supported-types.ts
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { directProviders } from '../lambdas/providers';
import type { Recovery } from '../lambdas/providers/provider';

export const PAGE = join(__dirname, '..', 'docs', 'providers.md');
const GENERATED = /(?<=<!-- supported-types:start -->)[^]*(?=<!-- supported-types:end -->)/;
const RECOVERIES: Recovery[] = ['name', 'tag', 'repeat', 'none'];

/** The page, with the part between its markers made anew. */
export function withSupportedTypes(page: string): string {
  if (!GENERATED.test(page)) throw new Error(`${PAGE} has lost its supported-types markers. Put them back.`);
  const types = directProviders.map(({ type, recovery }) => {
    const [, service = '', name = ''] = type.split('::');
    return { service, name, recovery };
  });
  const rows = [...new Set(types.map(({ service }) => service))].sort().map((service) => [
    service,
    ...RECOVERIES.map((recovery) =>
      types
        .filter((type) => type.service === service && type.recovery === recovery)
        .map(({ name }) => name)
        .sort()
        .join(', '),
    ),
  ]);
  const header = ['Service', ...RECOVERIES.map((recovery) => `\`${recovery}\``)];
  const table = [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
  const text = `\n\n${types.length} types have a direct provider.\n\n<!-- prettier-ignore -->\n${table}\n\n`;
  return page.replace(GENERATED, () => text);
}

if (require.main === module) writeFileSync(PAGE, withSupportedTypes(readFileSync(PAGE, 'utf8')));
