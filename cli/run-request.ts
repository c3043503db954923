import * as z from 'zod';
import { runKeys } from '../lambdas/contract/keys';
import { type RunOutline, runOutline } from '../lambdas/contract/stored-run';
import { getJson } from '../lambdas/store/readers';
import type { ControlPlane } from './control-plane';

/** The request that a run was started with. Undefined when it has expired, or is malformed: any deployer can write it. */
export async function requestOf(plane: Pick<ControlPlane, 'runs'>, runId: string): Promise<RunOutline | undefined> {
  return getJson(plane.runs, runKeys.request(runId), runOutline).catch((error: unknown) => {
    if (error instanceof SyntaxError || error instanceof z.ZodError) return undefined;
    throw error;
  });
}
