// Runs ruff or mypy with this command's arguments, and installs both first if need be.
import { spawnSync } from 'node:child_process';
import { installPython } from '../cli/local/install';

const CHECKERS = { name: 'checkers', title: 'ruff and mypy', packages: ['ruff==0.17.8', 'mypy==2.5.0'] };

void installPython(CHECKERS, console.error, process.env).then((python) => {
  process.exitCode = spawnSync(python, ['-m', ...process.argv.slice(2)], { stdio: 'inherit' }).status ?? 1;
});
