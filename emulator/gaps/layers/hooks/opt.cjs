// Node.js loads this at its start. It sends paths under /opt to the folder that holds the function's layers.

const childProcess = require('node:child_process');
const fs = require('node:fs');
const Module = require('node:module');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { moved } = require('./moved.cjs');

/** A proxy keeps what hangs on a function, such as `realpath.native`. */
function redirect(owner, name, change) {
  owner[name] = new Proxy(owner[name], { apply: (call, self, args) => Reflect.apply(call, self, change(args)) });
}

const firstMoved = (args) => args.map((arg, index) => (index === 0 ? moved(arg) : arg));
const optionsMoved = (options) => ({
  ...options,
  ...Object.fromEntries(['cwd', 'file', 'args'].flatMap((key) => (options[key] ? [[key, moved(options[key])]] : []))),
});
const isOptions = (arg) => typeof arg === 'object' && arg !== null && !Array.isArray(arg);
const allMoved = (args) => args.map((arg) => (isOptions(arg) ? optionsMoved(arg) : moved(arg)));

for (const owner of [fs, fs.promises]) {
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
    if (typeof value === 'function' && /^[a-z]/.test(name)) redirect(owner, name, firstMoved);
  }
}
// Every way to start a program without waiting for it ends in this method.
redirect(childProcess.ChildProcess.prototype, 'spawn', allMoved);
for (const name of ['spawnSync', 'execSync', 'execFileSync']) redirect(childProcess, name, allMoved);
redirect(Module, '_resolveFilename', firstMoved);
Module.syncBuiltinESMExports();

// The hook for `import` runs in a thread of its own, which loads this file again.
if (isMainThread) Module.register?.('./imports.mjs', pathToFileURL(__filename));
