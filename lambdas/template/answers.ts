import { enclosing } from '../contract/address';
import { CdkwaveError } from '../contract/errors';
import { type Json, mapStrings, own } from '../contract/json';
import { inParallel } from '../contract/parallel';
import { masked } from '../contract/sealing';
import { type CompileResult, compileStack } from './compile';
import type { CompiledStack, CompileInput, Lookups, Need } from './compiled';

/** Says what a need will be at its nested stack's turn, or `undefined` if only that turn can tell. */
export type Answerer = (need: Need) => Promise<Json | undefined>;

/**
 * Compiles a tree as far as its needs can be answered. An answer may reveal more of one nested stack, and so answer
 * the need of the next, so this compiles again until no answer is new. `answererFor` is given each result.
 */
export async function compileWithAnswers(
  input: CompileInput,
  lookups: Lookups,
  answererFor: (compiled: CompiledStack) => Answerer,
): Promise<CompileResult> {
  const answers = new Map<string, Json | CdkwaveError>();
  // A sealed value is sealed anew each time that it is compiled.
  const keyOf = (need: Need): string =>
    JSON.stringify([masked(need), mapStrings(need, (text) => input.sealer.open(text))]);
  const answerTo = (need: Need): Json | undefined => {
    const answer = answers.get(keyOf(need));
    if (answer instanceof CdkwaveError) throw answer;
    return answer;
  };

  for (;;) {
    const result = await compileStack({ ...input, answerTo }, lookups);
    if (result.problems.length > 0) return result;
    // Inside a deferred nested stack, it is not known yet which resources come before which.
    const isDeferred = (scope: string): boolean => own(result.stack.scopes, scope)?.deferred !== undefined;
    const open = result.needs.filter(({ scope }) => !enclosing(scope).some(isDeferred));
    const [answerer, before] = [answererFor(result.stack), answers.size];
    await inParallel([...new Map(open.map((need) => [keyOf(need), need]))], async ([key, need]) => {
      const answer = await answerer(need).catch((error: unknown) =>
        error instanceof CdkwaveError ? error : Promise.reject(error),
      );
      if (answer !== undefined) answers.set(key, answer);
    });
    if (answers.size === before) return result;
  }
}
