import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from './fixtures';

const ROOT = join(__dirname, '../..');
const REFUSED = {
  'cli/plan.ts': '../lambdas/plan/deploy',
  'cli/apply.ts': '../lambdas/apply/journal',
  'cli/providers.ts': '../lambdas/providers/registry',
  'cli/scrub.ts': '../lambdas/scrub/batch',
  'infra/apply.ts': '../lambdas/apply/journal',
  'statemachines/infra.ts': '../infra/stack',
  'lambdas/apply/cli.ts': '../../cli/host',
  'lambdas/contract/store.ts': '../store/objects',
  'lambdas/plan/sdk.ts': '@aws-sdk/client-s3',
  'lambdas/template/sdk.ts': '@aws-sdk/client-s3',
};
const ALLOWED = {
  'cli/contract.ts': '../lambdas/contract/request',
  'cli/readers.ts': '../lambdas/store/readers',
  'infra/machines.ts': '../statemachines/run',
  'statemachines/contract.ts': '../lambdas/contract/tasks',
};

test('The linter refuses each import that points the wrong way, and no other', () => {
  const sources = Object.entries({ ...REFUSED, ...ALLOWED }).map(([file, from]) => [
    file,
    `import { it } from '${from}';\nexport const used = it;\n`,
  ]);
  const cwd = folderWith({
    '.oxlintrc.json': readFileSync(join(ROOT, '.oxlintrc.json'), 'utf8'),
    ...Object.fromEntries(sources),
  });
  const { stdout } = spawnSync(join(ROOT, 'node_modules/.bin/oxlint'), ['--format', 'json'], { cwd, encoding: 'utf8' });
  const refused = JSON.parse(stdout).diagnostics.filter(({ code }: any) => code.includes('no-restricted-imports'));
  expect(refused.map(({ filename }: any) => filename).sort()).toEqual(Object.keys(REFUSED).sort());
});
