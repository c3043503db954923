// The entry: loading this file runs the command line.
import { errorFields } from '../lambdas/contract/errors';
import { Host } from './host';
import { runCli } from './program';

// A reader that has gone, as `head` does, changes neither the run nor the exit code.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (!['EPIPE', 'EIO'].includes(errorFields(error).code ?? '')) throw error;
  });
}

void runCli(process.argv.slice(2), new Host()).then(async (exitCode) => {
  // A call that is no longer needed may still be open, so leave as soon as the output has been taken.
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit(exitCode);
});
