#!/usr/bin/env node
'use strict';

// The lock file pins an SDK that supports this Node, so its warning about later releases is only noise.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

const { existsSync } = require('node:fs');
const path = require('node:path');

const cli = path.join(__dirname, '..', 'dist', 'cli', 'main.js');
if (process.argv.length === 3 && ['--version', '-V'].includes(process.argv[2])) {
  // Not worth parsing the whole CLI for.
  console.log(require('../package.json').version);
} else if (existsSync(cli)) {
  // Node 22 and later keep the compiled code between commands.
  require('node:module').enableCompileCache?.();
  require(cli);
} else {
  console.error('cdkwave has not been built. Run "npm ci" in its folder.');
  process.exitCode = 1;
}
