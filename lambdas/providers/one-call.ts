import type { Json } from '../contract/json';
import { done, type Step } from './provider';
import { inStages, type Patience } from './stages';

/** A step of one call, borne with as `inStages` bears with a stage, that gives the call's result. */
export async function oneCall<T>(
  patience: Patience,
  checkpoint: Json | undefined,
  call: () => Promise<T>,
): Promise<Step<T>> {
  let result: T | undefined;
  const step = await inStages(patience, checkpoint, [async () => void (result = await call())]);
  return step.status === 'done' ? done(result as T) : step;
}
