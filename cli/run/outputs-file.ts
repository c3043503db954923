import { accessSync, constants, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../lambdas/contract/errors';
import type { RunResult } from '../../lambdas/contract/results';
import { usage } from '../options';
import { traitsOf } from '../render/command-traits';

/** Fails now, and not after the deploy, if the file cannot be written. An existing file is left as it is. */
export function checkOutputsFile(file: string): void {
  try {
    if (/(^|[\\/])$/.test(file) || (existsSync(file) && statSync(file).isDirectory()))
      throw new Error('it is a folder');
    mkdirSync(dirname(file), { recursive: true });
    accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
  } catch (error) {
    throw usage(`The outputs file ${file} cannot be written (${messageOf(error)}). Choose another path.`);
  }
}

/** Writes the outputs of the stacks that were deployed, in the CDK CLI's shape. If none was, it writes nothing. */
export function writeOutputsFile(file: string, { runId, command, options, stacks }: RunResult): void {
  const deployed = stacks.filter(({ status, committed }) => committed || status === 'succeeded');
  if (!traitsOf(command).deploys || options?.dryRun || deployed.length === 0) return;
  const entries = deployed.map(({ stack, region, outputs }) => {
    const inSeveralRegions = stacks.some((other) => other.stack === stack && other.region !== region);
    return [inSeveralRegions ? `${stack}@${region}` : stack, outputs] as const;
  });
  try {
    writeFileSync(
      file,
      `${JSON.stringify(Object.fromEntries(entries.sort(([a], [b]) => a.localeCompare(b))), undefined, 2)}\n`,
    );
  } catch (error) {
    throw usage(
      `The run has ended, but ${file} could not be written (${messageOf(error)}). Get it with "cdkwave attach ${runId} --outputs-file FILE".`,
    );
  }
}
