import { type DriftFinding, isDrift } from '../../lambdas/contract/drift';
import type { RunOptions } from '../../lambdas/contract/request';
import { dim, green, red, type Text, yellow } from '../text';
import { valueLines } from './changes';

/** One stack's drift. What was not compared is always listed, so that "no drift" claims no more than was checked. */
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
    paint(`Stack ${stack}: ${[verdict, ...rest].join('; ')}.`),
  ];
}

function findingLines(top: string, finding: DriftFinding, action: RunOptions['driftAction']): Text[] {
  const { stack, resourceType, logicalId, status, differences, notCompared, reason, resolution, left } = finding;
  const name = `${stack === top ? '' : `${stack}: `}${resourceType} ${logicalId}`;
  const partly = notCompared.length > 0 ? [dim(`  [ ] ${name}: AWS does not give back ${notCompared.join(', ')}`)] : [];
  const resolved = resolution ? green(` (${resolution})`) : left ? yellow(' (left as it is)') : '';
  if (status === 'clean') return partly;
  if (status === 'unsupported') return [dim(`  [ ] ${name} was not checked: ${reason}`)];
  if (status === 'unreadable') return [['  ', red('[?]'), ` ${name} could not be read: ${reason}`]];
  if (status === 'deleted') {
    // Something else has its name, so no deploy can make it again under that.
    if (reason) return [['  ', red('[-]'), ` ${name} is no longer this stack's: ${reason}`, resolved]];
    const next = (action === 'accept' || action === 'revert') && !left ? '. The next deploy creates it again.' : '';
    return [['  ', red('[-]'), ` ${name} has been deleted`, resolved, next]];
  }
  return [['  ', yellow('[~]'), ` ${name}`, resolved], ...differences.flatMap((each) => valueLines(each)), ...partly];
}
