import { CdkwaveError, type Problem } from '../../lambdas/contract/errors';
import { usage } from '../options';

// A value may be a secret, so no message here quotes one.

export interface GivenParameter {
  stack?: string;
  key: string;
  value: string;
}

export function parseParameters(flags: string[] = []): GivenParameter[] {
  return flags.map((flag) => {
    const [, stack, key, value] = /^(?:([^=]+):)?([A-Za-z0-9]+)=(.*)$/s.exec(flag) ?? [];
    if (key === undefined || value === undefined)
      throw usage('--parameters takes [STACK:]KEY=VALUE, once for each value.');
    return { stack: stack === '*' ? undefined : stack, key, value };
  });
}

export interface StackParameters {
  id: string;
  name: string;
  declared: string[];
}

/** A value that names its stack wins over one that does not, and a later one over an earlier. */
export function weakestFirst(given: GivenParameter[]): GivenParameter[] {
  return given.toSorted((a, b) => Number(a.stack !== undefined) - Number(b.stack !== undefined));
}

/** The values for each of `stacks`, in their order. Throws if a value fits none. */
export function assignParameters(given: GivenParameter[], stacks: StackParameters[]): Record<string, string>[] {
  const reaches = ({ stack }: GivenParameter, { id, name }: StackParameters): boolean =>
    [undefined, id, name].includes(stack);
  const problems = given.flatMap((parameter): Problem[] => {
    const { stack, key } = parameter;
    const reached = stacks.filter((each) => reaches(parameter, each));
    if (reached.some(({ declared }) => declared.includes(key))) return [];
    if (stack === undefined) return [{ where: key, message: 'No selected stack declares this parameter.' }];
    const message = reached.length > 0 ? `${stack} declares no such parameter.` : `${stack} is not a selected stack.`;
    return [{ where: `${stack}:${key}`, message }];
  });
  if (problems.length > 0) {
    throw new CdkwaveError('USAGE', 'Some --parameters have nowhere to go. Correct or remove them.', { problems });
  }
  return stacks.map((stack) =>
    Object.fromEntries(
      weakestFirst(given)
        .filter((each) => reaches(each, stack) && stack.declared.includes(each.key))
        .map(({ key, value }) => [key, value]),
    ),
  );
}
