import * as z from 'zod';
import { RUNS_KEPT_DAYS } from '../lambdas/contract/control-plane';
import { runKeys } from '../lambdas/contract/keys';
import { type RunOutline, runOutline } from '../lambdas/contract/stored-run';
import { getJson } from '../lambdas/store/readers';
import type { ControlPlane, Execution } from './control-plane';

/** The request that a run was started with. Undefined when it has expired, or is malformed: any deployer can write it. */
export async function requestOf(plane: Pick<ControlPlane, 'runs'>, runId: string): Promise<RunOutline | undefined> {
  return getJson(plane.runs, runKeys.request(runId), runOutline).catch((error: unknown) => {
    if (error instanceof SyntaxError || error instanceof z.ZodError) return undefined;
    throw error;
  });
}

/** Whether a run ended so long ago that the bucket no longer has its files. */
export function hasExpired({ stoppedAt }: Execution, now: number): boolean {
  return now - Number(stoppedAt) > RUNS_KEPT_DAYS * 86_400_000;
}
