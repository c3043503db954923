#!/usr/bin/env node
'use strict';

// The lock file pins an SDK that supports this Node, so its warning about later releases is only noise.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

const { existsSync } = require('node:fs');
const { enableCompileCache } = require('node:module');
const path = require('node:path');

const dist = path.join(__dirname, '..', 'dist');
const cli = path.join(dist, 'cli', 'main.js');
if (process.argv.length === 3 && ['--version', '-V'].includes(process.argv[2])) {
  // Not worth parsing the whole CLI for.
  console.log(require('../package.json').version);
} else if (!existsSync(cli)) {
  console.error('cdkwave has not been built. Run "npm ci" in its folder.');
  process.exitCode = 1;
} else if (enableCompileCache) {
  enableCompileCache();
  require(cli);
} else {
  // A command that starts a run calls much that the others do not, so each kind has a cache of its own.
  const kind = process.argv.find((word) => ['deploy', 'diff', 'destroy', 'scrub'].includes(word)) ?? 'other';
  require('./compile-cache').runCached(cli, path.join(dist, '.build', 'compiled', kind));
}
