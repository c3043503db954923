import { CdkwaveError, messageOf } from '../../lambdas/contract/errors';
import { FULL_CONCURRENCY, FULL_MEMORY_MB, stacksAtOnce } from '../../lambdas/contract/lambda-limits';
import type { Aws } from '../aws';
import type { Host } from '../host';
import type { AppOptions } from './assembly';

// A new account may allow a function only 512 MB, and run only 10 at once. Lambda tells the second when it is asked, and
// the first only by refusing a function.

/** How many invocations the functions that have no reserved concurrency may share. */
export async function sharedConcurrency(aws: Aws): Promise<number> {
  const { GetAccountSettingsCommand, LambdaClient } = await import('../lambda');
  const lambda = new LambdaClient(aws.config(aws.controlPlaneRegion));
  const { AccountLimit: limit } = await lambda.send(new GetAccountSettingsCommand());
  const shared = limit?.UnreservedConcurrentExecutions ?? limit?.ConcurrentExecutions;
  if (shared === undefined) throw new Error('Lambda did not say what its limit is.');
  return shared;
}

/** Read anew for each install, so that one after a quota increase lifts the control plane's own limit. */
export async function concurrencyOption(aws: Aws, earlier: AppOptions | undefined, host: Host): Promise<AppOptions> {
  try {
    const shared = await sharedConcurrency(aws);
    return { lambdaConcurrency: shared < FULL_CONCURRENCY ? shared : undefined };
  } catch (error) {
    host.warn(
      `Lambda's concurrency limit could not be read (${messageOf(error)}), so the install is not fitted to it.`,
    );
    return { lambdaConcurrency: earlier?.lambdaConcurrency };
  }
}

/** The most memory that the account allows, in MB, if a stack failed for asking for more. */
export function memoryLimitIn(error: unknown): number | undefined {
  const reasons = error instanceof CdkwaveError ? error.problems.map(({ message }) => message) : [messageOf(error)];
  const limit = /MemorySize\b.*?less than or equal to (\d+)/i.exec(reasons.join('\n'))?.[1];
  return limit === undefined ? undefined : Number(limit);
}

export function limitLines({ lambdaMemory, lambdaConcurrency: shared }: AppOptions): string[] {
  const memory = Number(lambdaMemory ?? FULL_MEMORY_MB);
  return [
    ...(memory < FULL_MEMORY_MB
      ? [`  Lambda memory    ${memory} MB, until you pass --lambda-memory ${FULL_MEMORY_MB}`]
      : []),
    ...(typeof shared === 'number'
      ? [`  Stacks at once   ${stacksAtOnce(shared)}, because the account runs ${shared} Lambdas at once`]
      : []),
  ];
}
