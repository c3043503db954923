// Bundles the handlers, the CLI, the construct and its app into dist/, one file each.
// A bundle whose inputs are unchanged is skipped, and files are replaced atomically, so builds and tests may overlap.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = join(dirname(fileURLToPath(import.meta.url)), '..');
process.chdir(root);

/** Every bundle depends on these too. The lock file stands for all of node_modules. */
const COMMON_INPUTS = ['scripts/build.mjs', 'package-lock.json', 'tsconfig.json'];
const WORK = 'dist/.build';

/** These read files beside their own code, and are too large to parse on every start. */
const CDK_LIBRARIES = ['aws-cdk-lib', 'constructs', '@aws-cdk/*'];

function targets() {
  const handlers = readdirSync('lambdas/handlers')
    .map((file) => `lambdas/handlers/${file}`)
    .filter((file) => file.endsWith('.ts'))
    .filter((file) => /^export (const|function|async function) handler\b/m.test(readFileSync(file, 'utf8')));
  return [
    ...handlers.map((entry) => ({ entry, outfile: `dist/lambdas/${basename(entry, '.ts')}/index.js`, external: [] })),
    { entry: 'cli/main.ts', outfile: 'dist/cli/main.js', external: CDK_LIBRARIES },
    { entry: 'infra/index.ts', outfile: 'dist/infra/index.js', external: CDK_LIBRARIES },
    { entry: 'infra/app.ts', outfile: 'dist/infra/app.js', external: CDK_LIBRARIES },
  ];
}

function versionOf(file) {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats ? `${stats.size}:${stats.mtimeMs}` : 'missing';
}

function isCurrent(stamp) {
  try {
    return Object.entries(JSON.parse(readFileSync(stamp, 'utf8'))).every(([file, was]) => versionOf(file) === was);
  } catch {
    return false;
  }
}

/** Returns the version of the file that it wrote, which another build may already have replaced. */
function replace(file, contents) {
  const temporary = `${WORK}/${process.pid}.tmp`;
  for (const folder of [WORK, dirname(file)]) mkdirSync(folder, { recursive: true });
  writeFileSync(temporary, contents);
  const version = versionOf(temporary);
  renameSync(temporary, file);
  return version;
}

async function bundle({ entry, outfile, external }) {
  const stamp = `${WORK}/${entry.replaceAll('/', '-')}.json`;
  if (isCurrent(stamp)) return;
  const { build } = await import('esbuild');
  const startedAt = Date.now();
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile,
    external,
    bundle: true,
    // scripts/spec-table.mjs writes this. The real one is 2.7 MB, and takes a second to load.
    alias: { '@aws-cdk/aws-service-spec': `./${WORK}/security-spec.js` },
    platform: 'node',
    target: 'node20.19',
    // A module behind `import()` is still evaluated on first use, and so are the external libraries that it needs.
    format: 'cjs',
    supported: { 'dynamic-import': false },
    // Only the SDK's ES module builds can be tree-shaken.
    mainFields: ['module', 'main'],
    conditions: ['module'],
    // Names and short lines are kept, so that a stack trace can be read without a source map.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    logLevel: 'warning',
    metafile: true,
    write: false,
  });
  const sources = Object.keys(metafile.inputs).filter((file) => !file.includes('node_modules/'));
  const versions = [...COMMON_INPUTS, ...sources].map((file) => {
    const editedMeanwhile = statSync(file, { throwIfNoEntry: false })?.mtimeMs > startedAt;
    return [file, editedMeanwhile ? 'edited' : versionOf(file)];
  });
  versions.push([outfile, replace(outfile, outputFiles[0].contents)]);
  replace(stamp, JSON.stringify(Object.fromEntries(versions)));
}

if (spawnSync(process.execPath, ['scripts/spec-table.mjs'], { stdio: 'inherit' }).status !== 0) process.exit(1);

for (const result of await Promise.allSettled(targets().map(bundle))) {
  if (result.status === 'fulfilled') continue;
  // esbuild has printed its own errors.
  if (!result.reason.errors) console.error(result.reason);
  process.exitCode = 1;
}
