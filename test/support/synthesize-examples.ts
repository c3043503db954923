// Runs several examples' apps in one process, which then loads the CDK only once. See `synthesized` in examples.ts.
import { createRequire } from 'node:module';

const load = createRequire(__filename);
for (const { app, outdir, context } of JSON.parse(process.argv[2])) {
  Object.assign(process.env, { CDK_OUTDIR: outdir, CDK_CONTEXT_JSON: JSON.stringify(context) });
  // Each `App` takes those two as it is made, and writes its assembly when the process ends.
  load(app);
  delete load.cache[app];
}
