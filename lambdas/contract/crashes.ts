import * as z from 'zod';
import { physicalNameOf, type Settings } from './control-plane';
import { CdkwaveError, type Failure, failure } from './errors';
import { type LambdaName, TASKS } from './tasks';

// A task that crashes can write no result. It leaves a note, for the task that writes one in its place.

export const crashNote = z.object({
  /** It quotes no error's message, and holds no secret. */
  failure,
  /** The cursor's turn, in the `stack` machine. */
  turn: z.number().optional(),
  /** How many times in a row the task has crashed at that turn. */
  tries: z.number(),
});
export type CrashNote = z.infer<typeof crashNote>;

/** How often a machine runs a task that keeps crashing. */
export const TRIES_OF_A_TASK = 6;

/** Keys in the runs bucket. `place` is a stack's place in its run, or a scrub's batch. */
export const crashKeys = {
  all: (runId: string): string => `runs/${runId}/crashes/`,
  note: (runId: string, task: string, place?: number): string =>
    `runs/${runId}/crashes/${place === undefined ? task : `${task}-${place}`}.json`,
};

/** Ends a stack whose task crashes on and on, where the machine would never give it up. Its note says why. */
export class KeptCrashing extends CdkwaveError {
  constructor(readonly task: string) {
    super('INTERNAL', `The control plane's "${task}" task kept crashing.`);
  }
}

type Plane = Pick<Settings, 'region' | 'logGroups'>;

/** A sentence that says where a task, or a function, logs. */
export function whereLogged({ region, logGroups }: Plane, task: string): string {
  const name = (Object.entries(TASKS).find(([, own]) => own.some((each) => each === task))?.[0] ?? task) as LambdaName;
  const group = logGroups?.[name];
  return group === undefined
    ? `The log is that of the Lambda function ${physicalNameOf(name)}, in ${region}.`
    : `For the log, run "aws logs tail ${group} --since 1h --region ${region}".`;
}

/** What to report of a task that its machine gave up. `cause` is what its last crash left, if anything. */
export function gaveUp(plane: Plane, task: string, cause: Failure | undefined, remedy: string): Failure {
  const why = cause?.message ?? 'It gave no reason, as when it runs out of time or memory, or Lambda cannot start it.';
  return {
    ...cause,
    code: cause?.code ?? 'INTERNAL',
    message: `The control plane's "${task}" task kept crashing. ${why} ${remedy} ${whereLogged(plane, task)}`,
  };
}

/** The text of the error that a crashed function throws. Anyone who may read an execution's history sees it. */
export function thrownText(cause: Failure): string {
  return cause.action === undefined ? cause.code : JSON.stringify(cause);
}

/** Reads `thrownText` back, from the JSON in which Lambda reports an error. Undefined for an error of Lambda's own. */
export function thrownIn(payload: string | undefined): Failure | undefined {
  try {
    const { errorMessage: text } = z.object({ errorMessage: z.string() }).parse(JSON.parse(payload ?? ''));
    return /^[A-Z_]+$/.test(text) ? { code: text, message: 'It threw an error.' } : failure.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
