import { Logger } from '@aws-lambda-powertools/logger';
import { S3Client } from '@aws-sdk/client-s3';
import type { Services } from '../apply/services';
import { CALL_RECORDER } from '../contract/calls';
import { systemClock } from '../contract/clock';
import { type Settings, settings as settingsSchema, SETTINGS_VARIABLE } from '../contract/control-plane';
import { thrownText } from '../contract/crashes';
import { CdkwaveError, errorFields, type Failure } from '../contract/errors';
import { type TaskEvent, taskEvent } from '../contract/tasks';
import { unbundled } from '../store/bundled-uploads';
import { noteCrash } from '../store/crashes';
import { S3Objects } from '../store/s3-objects';
import { StateBucket } from '../store/state-bucket';
import { describeCrash, noteFor, withSecretsMasked } from './crash';

export interface LambdaContext {
  getRemainingTimeInMillis(): number;
}
export type Handler = (event: unknown, context: LambdaContext) => Promise<object>;

export interface Invocation {
  context: LambdaContext;
  /** A task that can read secrets adds those it knows, so that they are kept out of a crash's report. */
  secrets: ReadonlySet<string>[];
}
export type Task = (services: Services, input: unknown, invocation: Invocation) => Promise<object>;

/** For the control plane's own clients. A request that hangs must fail while there is time to send it again. */
export const OWN_CLIENT = {
  maxAttempts: 5,
  requestHandler: { connectionTimeout: 5000, socketTimeout: 20_000 },
  logger: CALL_RECORDER,
};

const logger = new Logger({ serviceName: 'cdkwave' });
const s3 = new S3Client(OWN_CLIENT);

export function ownServices(): Omit<Services, 'execution'> {
  const settings = settingsSchema.parse(JSON.parse(process.env[SETTINGS_VARIABLE] ?? '{}'));
  const state = new StateBucket(new S3Objects(s3, settings.stateBucket), settings.statePrefix);
  return {
    settings,
    clock: systemClock,
    state,
    runs: unbundled(new S3Objects(s3, settings.runsBucket)),
  };
}

/** The entry of a function that machines call. */
export function handlerFor(tasks: Record<string, Task>): Handler {
  return async (event, context) => {
    let invoked: { event: TaskEvent; services: Services };
    try {
      const parsed = taskEvent.parse(event);
      invoked = { event: parsed, services: { ...ownServices(), execution: parsed.execution } };
    } catch (error) {
      throw crashOf(error);
    }
    return runTask(tasks, invoked.event, invoked.services, { context, secrets: [] });
  };
}

async function runTask(
  tasks: Record<string, Task>,
  event: TaskEvent,
  services: Services,
  invocation: Invocation,
): Promise<object> {
  const { task, execution, input } = event;
  try {
    const run = tasks[task];
    if (!run) throw new CdkwaveError('REQUEST_INVALID', 'This function has no such task.');
    logger.resetKeys();
    logger.appendKeys({ task, execution: execution.Id });
    const output = await run(services, input, invocation);
    logger.info('Task ended', { output });
    return output;
  } catch (error) {
    const failure = failureOf(error, invocation, services.settings);
    const thrown = crashOf(error, failure);
    const { key, turn } = noteFor(event);
    await noteCrash(services.runs, key, failure, turn);
    throw thrown;
  }
}

/** What may be said of a crash in this invocation. */
export function failureOf(error: unknown, { secrets }: Invocation, settings: Settings): Failure {
  return withSecretsMasked(
    describeCrash(error),
    secrets.flatMap((known) => [...known]),
    settings,
  );
}

/** Logs a crash with its stack, and gives what to throw for it. Neither quotes the error's message. */
export function crashOf(error: unknown, failure = describeCrash(error)): Error {
  const { name, code, $metadata } = errorFields(error);
  const { message: reason, action, resource, requestId } = failure;
  const frames = error instanceof Error ? error.stack?.split('\n').filter((line) => /^\s+at /.test(line)) : undefined;
  const status = $metadata?.httpStatusCode;
  logger.error('Task crashed', { reason, action, resource, name, code, status, requestId, frames });
  return new Error(error instanceof CdkwaveError && !action ? error.code : thrownText(failure));
}
