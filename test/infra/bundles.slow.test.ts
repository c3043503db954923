import { join } from 'node:path';
import { buildSync } from 'esbuild';

function sourcesIn(handler: string) {
  const { metafile } = buildSync({
    absWorkingDir: join(__dirname, '../..'),
    entryPoints: [`lambdas/handlers/${handler}.ts`],
    bundle: true,
    packages: 'external',
    platform: 'node',
    metafile: true,
    write: false,
  });
  return Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
}

test("the control function is bundled with the commands' rules, and without what their phases use", () => {
  const heavy = (file: string) =>
    /^lambdas\/(providers\/\w+\/|template\/compile\.|apply\/runner\.|commands\/deploy\/plan\.)/.test(file);
  expect(sourcesIn('control')).toContain('lambdas/commands/deploy/index.ts');
  expect(sourcesIn('control').filter(heavy)).toEqual([]);
  expect(sourcesIn('wave').filter(heavy)).toContain('lambdas/commands/deploy/plan.ts');
});
