'use strict';

// Node 22 and later can keep compiled code between commands. This does that for the CLI's own files on Node 20, where
// compiling them is a third of a short command's work.

const { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } = require('node:fs');
const { createRequire, wrap } = require('node:module');
const path = require('node:path');
const { deserialize, serialize } = require('node:v8');
const { Script } = require('node:vm');

/** Runs `entry` and the files that it requires from its own folder. `cacheFile` may be missing, stale or unwritable. */
exports.runCached = function runCached(entry, cacheFile) {
  const folder = path.dirname(entry);
  const requireOther = createRequire(entry);
  const cache = attempt(() => new Map(deserialize(readFileSync(cacheFile)))) ?? new Map();
  const modules = new Map();
  const compiled = [];

  const load = (file) => {
    if (modules.has(file)) return modules.get(file).exports;
    const loaded = { exports: {} };
    modules.set(file, loaded);
    // V8 itself compares only the length of the source.
    const stamp = `${process.version} ${statSync(file).mtimeMs}`;
    const cachedData = cache.get(file)?.stamp === stamp ? cache.get(file).data : undefined;
    const script = new Script(wrap(readFileSync(file, 'utf8')), { filename: file, cachedData });
    if (!cachedData || script.cachedDataRejected) compiled.push({ file, stamp, script });
    const requireAny = (name) => (name.startsWith('./') ? load(path.join(folder, name)) : requireOther(name));
    script.runInThisContext()(loaded.exports, Object.assign(requireAny, requireOther), loaded, file, folder);
    return loaded.exports;
  };

  // By then the functions that the command called have been compiled too.
  process.once('exit', () => compiled.length > 0 && attempt(() => save(cache, compiled, cacheFile)));
  load(entry);
};

/** Another command may be reading the file, so it is replaced whole. */
function save(cache, compiled, cacheFile) {
  const temporary = `${cacheFile}.${process.pid}`;
  mkdirSync(path.dirname(cacheFile), { recursive: true });
  // Where nothing can be written, this fails before the work is done.
  writeFileSync(temporary, '');
  for (const { file, stamp, script } of compiled) cache.set(file, { stamp, data: script.createCachedData() });
  writeFileSync(temporary, serialize(cache));
  renameSync(temporary, cacheFile);
}

function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}
