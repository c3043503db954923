import { Logger } from '@aws-lambda-powertools/logger';
import { S3Client } from '@aws-sdk/client-s3';
import type { Services } from '../apply/services';
import { systemClock } from '../contract/clock';
import { settings as settingsSchema, SETTINGS_VARIABLE } from '../contract/control-plane';
import { CdkwaveError, errorFields } from '../contract/errors';
import { runKeys } from '../contract/keys';
import { taskEvent } from '../contract/tasks';
import { S3Objects } from '../store/s3-objects';
import { StateBucket } from '../store/state-bucket';
import { WrittenOnce } from '../store/written-once';

export interface LambdaContext {
  getRemainingTimeInMillis(): number;
}
export type Handler = (event: unknown, context: LambdaContext) => Promise<object>;
export type Task = (services: Services, input: unknown, context: LambdaContext) => Promise<object>;

/** For the control plane's own clients. A request that hangs must fail while there is time to send it again. */
export const OWN_CLIENT = { maxAttempts: 5, requestHandler: { connectionTimeout: 5000, socketTimeout: 20_000 } };

const logger = new Logger({ serviceName: 'cdkwave' });
const s3 = new S3Client(OWN_CLIENT);
/** A run as it was accepted, and the result of its first stack, which is often its only one. */
const unchanging = new WrittenOnce(new RegExp(`^(${runKeys.run('[^/]+')}|${runKeys.stackResult('[^/]+', 0)})$`));

export function ownServices(): Omit<Services, 'execution'> {
  const settings = settingsSchema.parse(JSON.parse(process.env[SETTINGS_VARIABLE] ?? '{}'));
  const state = new StateBucket(new S3Objects(s3, settings.stateBucket), settings.statePrefix);
  return { settings, clock: systemClock, state, runs: unchanging.over(new S3Objects(s3, settings.runsBucket)) };
}

/** The entry of a function that machines call. */
export function handlerFor(tasks: Record<string, Task>): Handler {
  return async (event, context) => {
    try {
      const { task, execution, input } = taskEvent.parse(event);
      const run = tasks[task];
      if (!run) throw new CdkwaveError('REQUEST_INVALID', 'This function has no such task.');
      logger.resetKeys();
      logger.appendKeys({ task, execution: execution.Id });
      const output = await run({ ...ownServices(), execution }, input, context);
      logger.info('Task ended', { output });
      return output;
    } catch (error) {
      throw crashOf(error);
    }
  };
}

/**
 * Logs an error, and gives what to throw for it. That is readable in the execution's history, so it is a code alone.
 * The log gets the error's name and stack but not its message, which may quote what was being sent.
 */
export function crashOf(error: unknown): Error {
  const { name, code, $metadata } = errorFields(error);
  const frames = error instanceof Error ? error.stack?.split('\n').filter((line) => /^\s+at /.test(line)) : undefined;
  logger.error('Task crashed', {
    name,
    code,
    status: $metadata?.httpStatusCode,
    requestId: $metadata?.requestId,
    frames,
  });
  return new Error(error instanceof CdkwaveError ? error.code : 'INTERNAL');
}
