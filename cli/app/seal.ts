import { type Seal, sealNoEchoOf, type Secrets } from '../../lambdas/contract/no-echo';

/** A copy in which every value of a `NoEcho` parameter is sealed: those given, defaults, and what parents pass down. */
export function sealed<T extends Secrets>(upload: T, seal: Seal): T {
  const copy = structuredClone(upload);
  for (const scope of Object.keys(copy.templates)) sealNoEchoOf(scope, copy, seal);
  return copy;
}

/** Whether `sealed` would seal anything. Only then is a data key needed. */
export function needsSealing(upload: Secrets): boolean {
  let needed = false;
  sealed(upload, () => String((needed = true)));
  return needed;
}
