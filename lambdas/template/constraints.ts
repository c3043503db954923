import { isMasked } from '../contract/sealing';
import { MAX_PARAMETER_BYTES } from './limits';
import type { ParameterType } from './parameter-types';
import { report, warn, type Site } from './scope';
import { opened, readsAws } from './secret-text';
import type { ParameterDeclaration } from './shape';
import { show } from './values';

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Whether some text would break one of its constraints, apart from the limit on its length. */
export function hasConstraints(declared: ParameterDeclaration, type: ParameterType): boolean {
  const { AllowedValues, AllowedPattern, MinLength, MaxLength } = declared;
  return (
    type.element === 'Number' ||
    [AllowedValues, AllowedPattern, MinLength, MaxLength].some((each) => each !== undefined)
  );
}

/** Reports each constraint that a value breaks. A list's items are checked one by one; an SSM-typed one's name is. */
export function meetsConstraints(
  site: Site,
  declared: ParameterDeclaration,
  type: ParameterType,
  given: string,
): boolean {
  if (readsAws(given)) return true;
  const text = opened(given, site.scope.compilation.input.sealer);
  if (Buffer.byteLength(text) > MAX_PARAMETER_BYTES) {
    report(site, '', `The value is longer than the limit of ${MAX_PARAMETER_BYTES} bytes. Shorten it.`);
    return false;
  }
  const isList = type.isList && !type.fromSsm;
  const isNumber = type.element === 'Number' && !type.fromSsm;
  const items = isList ? text.split(',').map((item) => item.trim()) : [text];
  const faults = new Set(items.flatMap((item) => faultsOf(site, declared, item, isNumber, isMasked(given))));
  if (!fitsPattern(site, declared, items)) faults.add(`match the pattern ${declared.AllowedPattern}`);
  for (const fault of faults) {
    const remedy = declared.ConstraintDescription ?? 'Give it another value.';
    report(site, '', `${isList ? 'Each item of' : 'The value'} ${show(given)} must ${fault}. ${remedy}`);
  }
  return faults.size === 0;
}

function fitsPattern(site: Site, { AllowedPattern }: ParameterDeclaration, items: string[]): boolean {
  if (AllowedPattern === undefined) return true;
  const matches = site.scope.compilation.patterns.match(AllowedPattern, items);
  if (matches === undefined) warn(site, `AllowedPattern ${show(AllowedPattern)} cannot be checked, and is skipped.`);
  return matches !== false;
}

function faultsOf(
  site: Site,
  declared: ParameterDeclaration,
  item: string,
  isNumber: boolean,
  secret: boolean,
): string[] {
  const { AllowedValues, MinLength, MaxLength, MinValue, MaxValue } = declared;
  if (isNumber && !NUMBER.test(item)) return ['be a number'];
  const faults: string[] = [];
  const { sealer } = site.scope.compilation.input;
  const same = (allowed: string): boolean => (isNumber ? Number(allowed) === Number(item) : allowed === item);
  if (AllowedValues && !AllowedValues.some((allowed) => same(opened(allowed, sealer)))) {
    faults.push(`be one of ${secret ? 'the AllowedValues' : AllowedValues.map(show).join(', ')}`);
  }
  if (isNumber) {
    if (MinValue !== undefined && Number(item) < MinValue) faults.push(`be at least ${MinValue}`);
    if (MaxValue !== undefined && Number(item) > MaxValue) faults.push(`be at most ${MaxValue}`);
  } else {
    if (MinLength !== undefined && item.length < MinLength) faults.push(`have at least ${MinLength} characters`);
    if (MaxLength !== undefined && item.length > MaxLength) faults.push(`have at most ${MaxLength} characters`);
  }
  return faults;
}
