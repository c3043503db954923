// Runs test/model/soak.ts as one bundle. Under tsx an `import()` takes real time, which the virtual clock cannot wait for.
import { spawnSync } from 'node:child_process';
import { buildSync } from 'esbuild';

const { outputFiles } = buildSync({
  entryPoints: ['test/model/soak.ts'],
  bundle: true,
  packages: 'external',
  platform: 'node',
  supported: { 'dynamic-import': false },
  write: false,
});
const { status } = spawnSync(
  process.execPath,
  ['--expose-gc', '--max-old-space-size=512', '-', ...process.argv.slice(2)],
  {
    input: outputFiles[0].text,
    stdio: ['pipe', 'inherit', 'inherit'],
  },
);
process.exitCode = status ?? 1;
