import * as z from 'zod';
import { runKeys } from '../../lambdas/contract/keys';
import { type RunOutline, runOutline } from '../../lambdas/contract/stored-run';
import { getJson } from '../../lambdas/store/readers';
import type { ControlPlane } from '../control-plane';

/** Undefined when the request has expired or is not one. A deployer writes it, and a refused run still has a result. */
export async function requestOf(plane: Pick<ControlPlane, 'runs'>, runId: string): Promise<RunOutline | undefined> {
  return getJson(plane.runs, runKeys.request(runId), runOutline).catch((error: unknown) => {
    if (error instanceof SyntaxError || error instanceof z.ZodError) return undefined;
    throw error;
  });
}
