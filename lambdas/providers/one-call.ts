import type { Json } from '../contract/json';
import { done, type Step } from './provider';
import { inStages, type Patience, type Stage } from './stages';

/** A step of one call, borne with as `inStages` bears with a stage, that gives the call's result. */
export function oneCall<T>(patience: Patience, checkpoint: Json | undefined, call: () => Promise<T>): Promise<Step<T>> {
  return afterStages(patience, checkpoint, [], call);
}

/** Runs the stages and then, as the last of them, the call whose result the step gives. */
export async function afterStages<T>(
  patience: Patience,
  checkpoint: Json | undefined,
  stages: Stage[],
  call: () => Promise<T>,
): Promise<Step<T>> {
  let result: T | undefined;
  const step = await inStages(patience, checkpoint, [...stages, async () => void (result = await call())]);
  return step.status === 'done' ? done(result as T) : step;
}
