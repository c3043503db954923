import { type DriftFinding, isDrift } from '../../lambdas/contract/drift';
import { groupBy } from '../../lambdas/contract/groups';
import type { RunOptions } from '../../lambdas/contract/request';
import { dim, green, red, type Text, yellow } from '../text';
import { valueLines } from './changes';
import { shortPath } from './format';

/** One stack's drift. What was not compared is always said, so that "no drift" claims no more than was checked. */
export function driftLines(stack: string, findings: DriftFinding[], action: RunOptions['driftAction']): Text[] {
  const count = (test: (finding: DriftFinding) => boolean): number => findings.filter(test).length;
  const [unread, unsupported] = [
    count(({ status }) => status === 'unreadable'),
    count(({ status }) => status === 'unsupported'),
  ];
  const read = findings.length - unread - unsupported;
  const drifted = count(isDrift);
  const resolved = count(({ resolution }) => resolution !== undefined);
  const refreshed = count(({ status, left }) => (status === 'clean' || status === 'drifted') && !left);
  const verdict =
    action === 'refresh'
      ? `refreshed the observed properties of ${refreshed} resource(s)`
      : [
          drifted > 0 ? `${drifted} of ${read} resource(s) have drifted` : `no drift in ${read} resource(s)`,
          ...(resolved > 0 ? [`${resolved} ${action === 'revert' ? 'reverted' : 'accepted'}`] : []),
        ].join('; ');
  const rest = [
    ...(unread > 0 ? [`${unread} could not be read`] : []),
    ...(unsupported > 0 ? [`${unsupported} cannot be checked`] : []),
  ];
  const paint =
    unread > 0 || count((each) => isDrift(each) && (action !== 'refresh' || each.left === true)) > 0 ? red : green;
  return [
    ...findings.flatMap((finding) => findingLines(stack, finding, action)),
    ...uncheckedLines(stack, findings),
    paint(`Stack ${stack}: ${[verdict, ...rest].join('; ')}.`),
  ];
}

/** These are the same on every run, so resources of one type with one reason share a line. --json has each. */
function uncheckedLines(top: string, findings: DriftFinding[]): Text[] {
  const unchecked = findings.filter((finding) => gapIn(finding, 1) !== undefined);
  const byGap = groupBy(unchecked, (finding) => `${finding.resourceType} ${gapIn(finding, 1)}`);
  return [...byGap.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const count = others.length + 1;
    const which = count === 1 ? nameOf(top, first) : `${count} resources of type ${first.resourceType}`;
    return [dim(`  [ ] ${which}${gapIn(first, count)}`)];
  });
}

function gapIn({ status, notCompared, reason }: DriftFinding, count: number): string | undefined {
  if (status === 'unsupported') return ` ${count === 1 ? 'was' : 'were'} not checked: ${reason}`;
  const wasRead = status === 'clean' || status === 'drifted';
  return wasRead && notCompared.length > 0 ? `: AWS does not give back ${notCompared.join(', ')}` : undefined;
}

function nameOf(top: string, { stack, resourceType, path, logicalId }: DriftFinding): string {
  const names = new Set([shortPath(path, stack) || logicalId, logicalId]);
  return `${stack === top ? '' : `${stack}: `}${resourceType} ${[...names].join(' ')}`;
}

function findingLines(top: string, finding: DriftFinding, action: RunOptions['driftAction']): Text[] {
  const { status, differences, reason, resolution, left } = finding;
  const name = nameOf(top, finding);
  const resolved = resolution ? green(` (${resolution})`) : left ? yellow(' (left as it is)') : '';
  if (status === 'clean' || status === 'unsupported') return [];
  if (status === 'unreadable') return [['  ', red('[?]'), ` ${name} could not be read: ${reason}`]];
  if (status === 'deleted') {
    // Something else has its name, so no deploy can make it again under that.
    if (reason) return [['  ', red('[-]'), ` ${name} is no longer this stack's: ${reason}`, resolved]];
    const next = (action === 'accept' || action === 'revert') && !left ? '. The next deploy creates it again.' : '';
    return [['  ', red('[-]'), ` ${name} has been deleted`, resolved, next]];
  }
  // The value that AWS has now is always on the right.
  const values = differences.map((each) =>
    resolution === 'reverted' ? { ...each, before: each.after, after: each.before } : each,
  );
  return [['  ', yellow('[~]'), ` ${name}`, resolved], ...values.flatMap((each) => valueLines(each))];
}
