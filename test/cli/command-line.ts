import { runCli } from '../../cli/program';
import { testHost } from './fixtures';

/** Runs one command line in this process, and gives its exit code and what it printed. */
export async function run(...args: string[]) {
  const { host, written } = testHost();
  return { code: await runCli(args, host), ...written };
}
