// Makes a fresh clone ready to run. It imports only Node's own modules, because nothing is installed yet.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(join(dirname(fileURLToPath(import.meta.url)), '..'));

function readJson(file) {
  return JSON.parse(readFileSync(file, 'utf8').replace(/^\uFEFF/, ''));
}

function installedVersion(folder) {
  try {
    return readJson(join(folder, 'package.json')).version;
  } catch {
    return undefined;
  }
}

/** Optional packages, which are mostly other platforms' binaries, may be absent. */
function matchesLockFile() {
  return Object.entries(readJson('package-lock.json').packages).every(([folder, locked]) => {
    if (folder === '' || locked.inBundle) return true;
    const installed = installedVersion(folder);
    if (installed === undefined) return Boolean(locked.optional || locked.devOptional);
    return installed.replace(/^v/, '') === locked.version;
  });
}

function run(command, args) {
  // On Windows npm is a batch file, which only a shell can run.
  const shell = command === 'npm' && process.platform === 'win32';
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', shell });
  if (error) console.error(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const oldest = readJson('package.json').engines.node.replace('>=', '');
if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) < 0) {
  console.error(`cdkwave needs Node.js ${oldest} or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

if (!matchesLockFile()) run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund']);
run(process.execPath, ['scripts/build.mjs']);
