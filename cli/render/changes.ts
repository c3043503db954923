import { CDK_METADATA } from '../../lambdas/contract/address';
import { type Changes, hasChanges, type ResourceChange, type ValueChange } from '../../lambdas/contract/changes';
import { isObject, type Json, own, sameValue } from '../../lambdas/contract/json';
import { bold, dim, green, red, type Text, yellow } from '../text';
import { counted, shortPath } from './format';

const MARKS = { create: green('[+]'), update: yellow('[~]'), delete: red('[-]') };

/** One stack's plan. Its destructive changes are all listed, even when the rest of a nested stack's are not. */
export function changeLines(stack: string, changes: Changes, { recursive }: { recursive: boolean }): Text[] {
  const { resources, outputs, orphans } = changes;
  const visible = resources.filter((change) => recursive || change.stack === stack);
  const hidden = resources.length - visible.length;
  const nested = [...new Set(visible.map((change) => change.stack))].filter((name) => name !== stack);
  const linesOf = (name: string): Text[] => visible.filter((change) => change.stack === name).flatMap(resourceLines);
  const destructive = resources.filter(({ impact, resourceType }) => impact && resourceType !== CDK_METADATA);
  const count = (action: ResourceChange['action']): number =>
    visible.filter((change) => change.action === action).length;
  return [
    ...linesOf(stack),
    ...(outputs.length > 0 ? ['  Outputs:', ...outputs.flatMap((output) => valueLines(output))] : []),
    ...nested.flatMap((name) => [bold(`Nested stack ${name}`), ...linesOf(name)]),
    ...(hidden > 0 ? [dim(`  ${counted(hidden, 'more change')} inside nested stacks; see them with --recursive`)] : []),
    ...orphans.map((orphan) =>
      dim(
        `  Retained by an earlier rollback: ${orphan.stack}: ${orphan.resourceType} ${orphan.logicalId} (${orphan.physicalId})`,
      ),
    ),
    ...(destructive.length > 0 ? [red(bold('Destructive changes:'))] : []),
    ...destructive.map((change) => `  ${change.stack}: ${identify(change)} ${change.impact}`),
    hasChanges(changes)
      ? `Stack ${stack}: ${count('create')} to create, ${count('update')} to update, ${count('delete')} to delete.`
      : `Stack ${stack}: no changes.`,
  ];
}

function identify({ resourceType, path, logicalId }: ResourceChange): string {
  return `${resourceType} ${shortPath(path) || logicalId} ${logicalId}`;
}

function resourceLines(change: ResourceChange): Text[] {
  const { action, impact, provisionedBy, properties } = change;
  return [
    [
      '  ',
      MARKS[action],
      ' ',
      identify(change),
      impact ? red(` (${impact})`) : '',
      provisionedBy === 'cc-api' ? dim(' via Cloud Control') : '',
    ],
    ...(action === 'update' ? properties.flatMap((property) => valueLines(property)) : []),
  ];
}

function valueLines({ name, before, after, requiresReplacement }: ValueChange): Text[] {
  const note = requiresReplacement ? red(' (requires replacement)') : '';
  const leaves = differences(name, before, after);
  // Two sealed values look alike, yet the control plane knows that they differ.
  return (leaves.length > 0 ? leaves : [{ name, before, after }]).map((leaf): Text => {
    const side = (value: Json | undefined): string => (value === undefined ? '(none)' : JSON.stringify(value));
    return ['      ', leaf.name, ': ', red(side(leaf.before)), ' -> ', green(side(leaf.after)), note];
  });
}

/** The innermost places where two values differ. */
function differences(name: string, before: Json | undefined, after: Json | undefined): ValueChange[] {
  if (sameValue(before, after)) return [];
  if (isObject(before) && isObject(after)) {
    const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
    return keys.flatMap((key) => differences(`${name}.${key}`, own(before, key), own(after, key)));
  }
  if (Array.isArray(before) && Array.isArray(after)) {
    const places = Array.from({ length: Math.max(before.length, after.length) }, (_, place) => place);
    return places.flatMap((place) => differences(`${name}[${place}]`, before[place], after[place]));
  }
  return [{ name, before, after }];
}
