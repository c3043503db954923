import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

let folder: string;
const at = (file: string) => join(folder, file);
const part = (text: string) => writeFileSync(at('part.js'), `exports.text = () => '${text}';`);

function run(cacheFile = at('cache')) {
  const script = 'require(process.argv[1]).runCached(process.argv[2], process.argv[3])';
  const loader = join(__dirname, '..', '..', 'bin', 'compile-cache.js');
  const { stdout, stderr } = spawnSync(process.execPath, ['-e', script, loader, at('main.js'), cacheFile]);
  return Buffer.concat([stdout, stderr]).toString().trim();
}

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'cdkwave-test-'));
  writeFileSync(at('main.js'), `console.log(require('./part.js').text(), require('node:path').basename(__filename));`);
  part('one');
});
afterEach(() => rmSync(folder, { recursive: true }));

test('compiled code is kept and used, until its source changes, even to text of the same length', () => {
  expect(run()).toBe('one main.js');
  const { ino } = statSync(at('cache'));
  expect([run(), statSync(at('cache')).ino]).toEqual(['one main.js', ino]);
  part('two');
  utimesSync(at('part.js'), 1, 1);
  expect(run()).toBe('two main.js');
});

test('a cache that is damaged, or cannot be written, changes nothing', () => {
  writeFileSync(at('cache'), 'not a cache');
  expect([run(), run(at('main.js/cache'))]).toEqual(['one main.js', 'one main.js']);
});
