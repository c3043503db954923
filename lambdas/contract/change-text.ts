import { CDK_METADATA } from './address';
import type { Changes, MoveChange, ResourceChange } from './changes';

// The wording of a plan that the terminal, Slack and the topic share.

/** A construct path as `cdk diff` shows it: without the stack in front, or `Resource` behind. */
export function shortPath(path: string): string {
  const parts = path.split('/');
  if (parts.length > 1) parts.shift();
  if (parts.length > 1 && ['Resource', 'Default'].includes(parts.at(-1) ?? '')) parts.pop();
  return parts.join('/');
}

export function identify({ resourceType, path, logicalId }: ResourceChange): string {
  return `${resourceType} ${shortPath(path) || logicalId} ${logicalId}`;
}

/** All but the routine ones, which `supersededLines` has. */
export function destructiveLines({ resources }: Changes): string[] {
  return impactLines(resources.filter(({ superseded }) => !superseded));
}

export const SUPERSEDED = 'Superseded by a newer version (routine)';

export function supersededLines({ resources }: Changes): string[] {
  return impactLines(resources.filter(({ superseded }) => superseded));
}

function impactLines(resources: ResourceChange[]): string[] {
  return resources
    .filter(({ impact, possibleImpact, resourceType }) => (impact ?? possibleImpact) && resourceType !== CDK_METADATA)
    .map((change) => `${change.stack}: ${identify(change)} ${change.impact ?? change.possibleImpact}`);
}

/** A move as a plan of `stack` shows it. An end that lies elsewhere has its stack in front. */
export function moveText(stack: string, { resourceType, from, to }: MoveChange): string {
  const end = ({ stack: holder, path, logicalId }: MoveChange['from']): string =>
    `${holder === stack && from.stack === to.stack ? '' : `${holder}: `}${shortPath(path) || logicalId} ${logicalId}`;
  return `${resourceType} ${end(from)} -> ${end(to)}`;
}

export function moveLines({ moves = [] }: Changes): string[] {
  return moves.map((move) => moveText('', move));
}

export function countsLine(stack: string, resources: ResourceChange[], moves = 0): string {
  const count = (action: ResourceChange['action']): number =>
    resources.filter((change) => change.action === action).length;
  if (count('import') > 0)
    return `Stack ${stack}: ${count('import')} to import${count('create') > 0 ? `, ${count('create')} to make again` : ''}.`;
  return `Stack ${stack}: ${count('create')} to create, ${count('update')} to update, ${count('delete')} to delete${moves > 0 ? `, ${moves} to move` : ''}.`;
}
