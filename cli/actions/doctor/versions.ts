import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { CdkwaveError } from '../../../lambdas/contract/errors';
import { engines, peerDependencies, version } from '../../../package.json';
import { isNewer } from '../../bootstrap/installed';
import { earlierStateBuckets } from '../../bootstrap/state-location';
import { failed, type Finding, ok, type Subject, warning } from './finding';

const leastOf = (range: string): string => range.replace(/^\D+/, '');

export function checkTools({ node, cdk } = { node: process.versions.node, cdk: cdkLibraryVersion() }): Finding {
  const [leastNode, leastCdk] = [leastOf(engines.node), leastOf(peerDependencies['aws-cdk-lib'])];
  if (isNewer(leastNode, node)) return failed(`Node.js ${node} is too old.`, `Install ${leastNode} or later.`);
  if (cdk === undefined || isNewer(leastCdk, cdk)) {
    return warning(
      `The aws-cdk-lib beside cdkwave is ${cdk ?? 'missing'}, and installing a control plane needs ${leastCdk} or later.`,
      'Run "npm install aws-cdk-lib@latest constructs" where cdkwave is installed.',
    );
  }
  return ok(`cdkwave ${version}, Node.js ${node}, aws-cdk-lib ${cdk}.`);
}

function cdkLibraryVersion(): string | undefined {
  try {
    const manifest: unknown = JSON.parse(readFileSync(require.resolve('aws-cdk-lib/package.json'), 'utf8'));
    return z.object({ version: z.string() }).parse(manifest).version;
  } catch {
    return undefined;
  }
}

export async function checkControlPlane({ aws, target, plane, install }: Subject): Promise<Finding> {
  const info = await plane.catch((error: unknown) => {
    if (error instanceof CdkwaveError) return error;
    throw error;
  });
  if (info instanceof CdkwaveError) return failed('This CLI cannot work with the control plane.', info.message);
  if (!info) {
    const left = await earlierStateBuckets(aws, target).catch(() => []);
    const remedy =
      left.length > 0
        ? `An earlier one left its state behind. To keep its stacks, run "${install} --state-bucket NAME" with ${left.join(' or ')}.`
        : `Run "${install}" as an administrator, or name the region of yours with --control-plane-region.`;
    return failed(`None is installed in ${target.region}.`, remedy);
  }
  const found = `Release ${info.version}, in ${info.region}`;
  if (isNewer(info.version, version)) return warning(`${found}, is newer than this CLI.`, 'Upgrade the CLI.');
  // Builds of one release differ too, and the earlier ones describe less of themselves.
  if (isNewer(version, info.version) || !info.logGroups) {
    return warning(`${found}, is older than this CLI.`, `Upgrade it with "${install}".`);
  }
  return ok(`${found}.`);
}
