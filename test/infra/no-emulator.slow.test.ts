import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

const ROOT = join(__dirname, '../..');

test('nothing that ships to AWS knows about the emulator', () => {
  const { outputFiles } = buildSync({
    absWorkingDir: ROOT,
    entryPoints: readdirSync(join(ROOT, 'lambdas/handlers')).map((file) => `lambdas/handlers/${file}`),
    bundle: true,
    packages: 'external',
    platform: 'node',
    // As in the build, this leaves the comments out.
    minifyWhitespace: true,
    outdir: 'unwritten',
    write: false,
  });
  const code = outputFiles.map(({ text }) => text).join('\n');
  expect(code).toContain('CreateResourceCommand');
  // The field `pretended` stays, since earlier releases stored it and read it.
  expect(code.match(/.{0,40}(emulator|ministack|pretending|pretended[-.]|127\.0\.0\.1).{0,40}/gi)).toBeNull();
});
