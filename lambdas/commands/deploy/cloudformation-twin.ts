import { CloudFormationClient, paginateListStacks, StackStatus } from '@aws-sdk/client-cloudformation';
import { describeStack } from '../../aws/cloudformation';
import { faultOf } from '../../aws/faults';
import { placeOf } from '../../contract/accounts';
import { NESTED_STACK } from '../../contract/address';
import { CdkwaveError, messageOf } from '../../contract/errors';
import { nameInApp } from '../../contract/stack-words';
import type { PlanContext } from '../command';

/** A stack in one of these has no resources. */
const EMPTY = ['REVIEW_IN_PROGRESS', 'ROLLBACK_COMPLETE'];

/** A run of more stacks lists CloudFormation's once, and asks only about those that are listed. */
const FEW_STACKS = 5;
const MOST_PAGES = 3;
const LISTING_KEPT_MS = 30_000;

/** Undefined where the names could not all be listed. */
type Names = Set<string | undefined> | undefined;

/** By an invocation's clients for one account, and then by region. */
const listings = new WeakMap<object, Map<string, { at: number; names: Promise<Names> }>>();

/** A first deploy beside CloudFormation's stack of the same name would make everything a second time. */
export async function checkCloudFormationTwin(context: PlanContext, onTwin: 'refuse' | 'warn'): Promise<void> {
  const { job, working, access, append } = context;
  const { stack, run } = job;
  const { resources, facts } = working.state;
  // What was imported by hand may be only a part of that stack.
  const hasMadeAny = [...resources.values()].some(
    (each) => !each.cdkwave?.imported && each.resourceType !== NESTED_STACK,
  );
  const isFirst = !hasMadeAny && !facts.get('')?.cdkwave?.templateHash;
  if (!isFirst || run.options.ignoreCloudformationStack) return;
  if (run.stacks.length > FEW_STACKS && (await sharedListing(context))?.has(stack.name) === false) return;
  const warn = (text: string): void => append({ type: 'message', key: 'twin', level: 'WARNING', text });
  const twin = await describeStack(access.aws().client(CloudFormationClient), stack.name).catch((error: unknown) => {
    if (faultOf(error) !== 'refused') throw error;
    warn(
      `CloudFormation could not be asked whether it has a stack ${stack.name} too (cloudformation:DescribeStacks): ${messageOf(error)}`,
    );
    return undefined;
  });
  if (!twin || EMPTY.includes(twin.StackStatus ?? '')) return;
  const text = `CloudFormation has a stack ${stack.name} in ${placeOf(stack)}, so a deploy would make its resources a second time. Take them over with "cdkwave import ${nameInApp(job.requested)}", or deploy with --ignore-cloudformation-stack to make new ones beside them.`;
  if (onTwin === 'warn') warn(text);
  else throw new CdkwaveError('CLOUDFORMATION_STACK_EXISTS', text);
}

function sharedListing({ services: { clients, clock }, job, access }: PlanContext): Promise<Names> {
  const byRegion = listings.get(clients) ?? new Map<string, { at: number; names: Promise<Names> }>();
  let listing = byRegion.get(job.stack.region);
  if (!listing || clock.now() - listing.at > LISTING_KEPT_MS) {
    // Whatever went wrong is met again, and reported, when each stack asks for itself.
    listing = { at: clock.now(), names: listNames(access.aws().client(CloudFormationClient)).catch(() => undefined) };
    listings.set(clients, byRegion.set(job.stack.region, listing));
  }
  return listing.names;
}

async function listNames(client: CloudFormationClient): Promise<Names> {
  const StackStatusFilter = Object.values(StackStatus).filter((status) => status !== 'DELETE_COMPLETE');
  const names = new Set<string | undefined>();
  let pages = 0;
  for await (const { StackSummaries = [], NextToken } of paginateListStacks({ client }, { StackStatusFilter })) {
    for (const { StackName } of StackSummaries) names.add(StackName);
    if (++pages >= MOST_PAGES && NextToken) return undefined;
  }
  return names;
}
