import { NESTED_STACK } from '../contract/address';
import type { Problem } from '../contract/errors';
import { own, stringsIn } from '../contract/json';
import type { RunOptions } from '../contract/request';
import { MASK, type Sealer } from '../contract/sealing';
import { isFromCdkd, type ResourceRecord, type StackState } from '../contract/state';
import { type Catalog, isEverydaySetting, specOf } from '../providers/catalog';
import { holdsSecret } from '../secrets/live-values';
import { type Difference, equivalent, identityOf } from './compare';
import type { Expectation } from './expectation';
import type { Step } from './plan';
import { keeps, snapshotProblems } from './removals';

// What a deploy will not do, though the template is sound. A diff still shows these plans.

const ACCEPT_OR_RETAIN =
  'Pass --force-stateful-recreation to accept that, or keep the old one with UpdateReplacePolicy: Retain.';

/** Why this replacement may not go ahead, if it would lose data. */
export function dataLossIn(step: Step, record: ResourceRecord, options: RunOptions): string | undefined {
  return wouldLoseData(step, record, options)
    ? `Replacing this ${record.resourceType} would delete its data. ${ACCEPT_OR_RETAIN}`
    : undefined;
}

export function wouldLoseData(step: Step, record: ResourceRecord, options: RunOptions): boolean {
  const isStateful = specOf(record.resourceType)?.stateful === true;
  return isStateful && !keeps(step.resource.updateReplacePolicy) && !options.forceStatefulRecreation;
}

/**
 * The wave judges the rest, if it comes to a replacement: an unknown value may turn out the same, and nobody should
 * have to accept the loss of a database to change how long its backups are kept.
 */
function foreseenDataLoss(
  step: Step,
  record: ResourceRecord,
  { conditional }: Difference,
  options: RunOptions,
): string | undefined {
  if (step.replacement === 'certain') return dataLossIn(step, record, options);
  const risky = conditional.filter((name) => !isEverydaySetting(record.resourceType, name));
  if (risky.length === 0 || !wouldLoseData(step, record, options)) return undefined;
  return `If AWS cannot change ${risky.join(', ')} in place, this ${record.resourceType} is replaced, which would delete its data. ${ACCEPT_OR_RETAIN}`;
}

export function replacementProblems(
  { address, step, record, properties, difference }: Expectation,
  options: RunOptions,
  catalog: Catalog,
): Problem[] {
  if (!record || !step.replacement) return [];
  const policy = step.resource.updateReplacePolicy ?? 'Delete';
  const messages = [foreseenDataLoss(step, record, difference, options)];
  const leaked = difference.replacing.filter(
    (name) => isFromCdkd(record) && holdsSecret(own(properties, name)) && !holdsSecret(own(record.properties, name)),
  );
  if (leaked.length > 0 && !step.recreate) {
    messages.splice(
      0,
      1,
      `cdkd stored ${leaked.join(', ')} resolved, so it cannot be told whether it has changed. Run "cdkwave scrub" on the stack first.`,
    );
  } else if ([record.resourceType, step.resource.type].includes(NESTED_STACK)) {
    messages.push(
      'A nested stack cannot be replaced, or take the place of another resource. Give the new one another logical id.',
    );
  } else if (
    record.resourceType !== step.resource.type &&
    [record.resourceType, step.resource.type].some((type) => catalog.traits(type, 'sdk').fixedType)
  ) {
    // The new one's handler may answer with the old one's id, and the old one's Delete would then remove both.
    messages.push(
      `Its type cannot change from ${record.resourceType}, as in CloudFormation. Keep that type, or give the new resource another logical id.`,
    );
  } else if (step.deleteFirst && !step.recreate) {
    const flag = step.route === 'sdk' ? '--recreate-via-sdk-provider' : '--recreate-via-cc-api';
    messages.push(
      `Changing ${difference.replacing.join(', ')} needs a new resource, and the old one has its name. Give it another name, or pass ${flag} ${address} to delete the old one first.`,
    );
  } else if (step.deleteFirst && keeps(policy)) {
    messages.push('The old resource is to be retained, so the new one cannot have its name. Give it another name.');
  }
  return [
    ...messages.flatMap((message) => (message === undefined ? [] : [{ where: step.resource.path, message }])),
    ...snapshotProblems([{ address, record, policy }], catalog, options),
  ];
}

/** A new resource that wants a name which another of the stack has, as when a construct is renamed. */
export function nameClashes(stack: string, expectations: Expectation[], state: StackState, sealer: Sealer): Problem[] {
  const wanted = new Map<string, string>();
  return expectations.flatMap(({ address, step, properties, traits }) => {
    const { type, path } = step.resource;
    const identity =
      (step.action === 'create' || step.replacement === 'certain') && identityOf(type, properties, traits);
    const key = JSON.stringify([type, identity]);
    const twin = identity && wanted.get(key);
    if (twin) return [{ where: path, message: `${twin} has the same name. Give one of them another.` }];
    wanted.set(key, path);
    const holder =
      identity &&
      [...state.resources].find(
        ([other, record]) =>
          other !== address &&
          record.resourceType === type &&
          equivalent(identity, identityOf(type, record.properties, traits), sealer),
      );
    if (!holder) return [];
    const message = `Its name belongs to ${holder[1].cdkwave?.path ?? holder[0]}, which exists until this deploy has committed. Give it another name, or keep the logical id ${holder[0]}. If it is the same resource renamed, pass --refactor, or --move ${stack}.${holder[0]}=${stack}.${address} if it changes too.`;
    return [{ where: path, message }];
  });
}

export function recreateProblems(options: RunOptions, state: StackState, steps: Record<string, Step>): Problem[] {
  const { recreateViaCcApi, recreateViaSdkProvider } = options;
  return [...new Set([...recreateViaCcApi, ...recreateViaSdkProvider])].flatMap((where) => {
    if (recreateViaCcApi.includes(where) && recreateViaSdkProvider.includes(where)) {
      return [{ where, message: 'Both --recreate-via-cc-api and --recreate-via-sdk-provider name it. Choose one.' }];
    }
    if (state.resources.has(where) && Object.hasOwn(steps, where)) return [];
    return [
      {
        where,
        message:
          'Only a resource that is deployed, and still in the template, can be recreated. "cdkwave state resources" lists the logical ids.',
      },
    ];
  });
}

/** cdkd masks a value without sealing it, so we could neither compare it nor put it back in a rollback. */
export function unsealedMasks(state: StackState): Problem[] {
  return [...state.resources]
    .filter(
      ([, record]) => isFromCdkd(record) && stringsIn([record.properties, record.attributes ?? {}]).includes(MASK),
    )
    .map(([where]) => ({
      where,
      message: `Its record holds ${MASK} with no sealed value. Write the real value in its place in state.json and deploy, which seals it; then delete that version of the file.`,
    }));
}
