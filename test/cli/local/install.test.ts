import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installEmulator } from '../../../cli/local/install';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'cdkwave-test-'));
  mkdirSync(join(folder, 'bin'));
});
afterEach(() => rmSync(folder, { recursive: true }));

const install = () => installEmulator(() => undefined, { PATH: join(folder, 'bin'), XDG_CACHE_HOME: folder });
const cached = () => readdirSync(join(folder, 'cdkwave'));
const calls = () => readFileSync(join(folder, 'calls'), 'utf8');

function tool(name: string, script: string) {
  const text = `#!/bin/sh\nPATH=/usr/bin:/bin\necho "${name} $*" >> '${folder}/calls'\n${script}\n`;
  writeFileSync(join(folder, 'bin', name), text, { mode: 0o755 });
}

function python({
  name = 'python3',
  version = '3.12.1',
  venv = 'mkdir -p "$3/bin" && cp "$0" "$3/bin/python"',
  pip = 'true',
} = {}) {
  tool(name, `case "$2" in '') echo "Python ${version}";; venv) ${venv};; pip) ${pip};; esac`);
}

test('the pinned emulator is installed once', async () => {
  python();
  const first = await install();
  expect([existsSync(first), await install()]).toEqual([true, first]);
  expect(calls().match(/pip install .*ministack==1\.5\.33 boto3.* urllib3.* cfnresponse/g)).toHaveLength(1);
});

test('uv is used when it is there, and needs no Python on PATH', async () => {
  tool('uv', 'if [ "$1" = venv ]; then mkdir -p "$5/bin" && touch "$5/bin/python"; fi');
  expect(existsSync(await install())).toBe(true);
  expect(calls()).toMatch(/uv pip install .*ministack==1\.5\.33/);
});

test('a newer Python is found beside an old python3', async () => {
  python({ version: '3.9.6' });
  python({ name: 'python3.12' });
  await install();
  expect(calls()).toContain('python3.12 -m venv');
});

test('installs that race leave one environment', async () => {
  python();
  const pythons = await Promise.all([install(), install(), install()]);
  expect([new Set(pythons).size, cached().length]).toEqual([1, 1]);
});

test('what an interrupted install left is cleared away, unless it may still be in use', async () => {
  python();
  for (const name of ['unfinished-old', 'unfinished-new'])
    mkdirSync(join(folder, 'cdkwave', name), { recursive: true });
  utimesSync(join(folder, 'cdkwave', 'unfinished-old'), 0, 0);
  await install();
  expect(cached()).toEqual([expect.stringMatching(/^ministack-/), 'unfinished-new']);
});

test('an environment whose interpreter has been removed is built again', async () => {
  python();
  const path = await install();
  rmSync(path);
  symlinkSync(join(folder, 'gone'), path);
  expect(existsSync(await install())).toBe(true);
});

test.each([
  ['there is no Python', undefined, /needs Python 3\.10 or later, and none is on PATH.*brew install python.*uv/],
  ['Python is too old', { version: '3.9.6' }, /and only Python 3\.9 is on PATH/],
  ['venv is missing', { venv: 'echo "ensurepip is not available"; exit 1' }, /apt install python3-venv.*ensurepip/s],
  ['the download fails', { pip: 'echo "No route to host" >&2; exit 1' }, /Check that PyPI can be reached.*No route/s],
])('when %s, it says what to do and caches nothing', async (_, options, message) => {
  if (options) python(options);
  await expect(install()).rejects.toMatchObject({ code: 'LOCAL_FAILED', message: expect.stringMatching(message) });
  expect(cached()).toEqual([]);
});
