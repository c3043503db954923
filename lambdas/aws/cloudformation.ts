import {
  type CloudFormationClient,
  DescribeStacksCommand,
  paginateListStackResources,
  type Stack,
} from '@aws-sdk/client-cloudformation';
import type { Environment } from '../contract/environment';
import { errorFields } from '../contract/errors';

/** Undefined when there is none, or it has been deleted. */
export async function describeStack(client: CloudFormationClient, StackName: string): Promise<Stack | undefined> {
  try {
    const { Stacks = [] } = await client.send(new DescribeStacksCommand({ StackName }));
    return Stacks.find(({ StackStatus }) => StackStatus !== 'DELETE_COMPLETE');
  } catch (error) {
    if (/does not exist/.test(errorFields(error).message ?? '')) return undefined;
    throw error;
  }
}

/** A stack's resources, by logical id. One that was never made, or is gone, is left out. */
export async function listResources(
  client: CloudFormationClient,
  StackName: string,
): Promise<Map<string, { type: string; physicalId: string }>> {
  const resources = new Map<string, { type: string; physicalId: string }>();
  for await (const page of paginateListStackResources({ client }, { StackName })) {
    for (const each of page.StackResourceSummaries ?? []) {
      const { LogicalResourceId = '', PhysicalResourceId: physicalId = '', ResourceType: type = '' } = each;
      if (!/^DELETE_(COMPLETE|SKIPPED)$/.test(each.ResourceStatus ?? ''))
        resources.set(LogicalResourceId, { type, physicalId });
    }
  }
  return resources;
}

/** It has no resources, and takes no update: it only has change sets, or its first operation was rolled back. */
export function isEmpty({ StackStatus }: Stack): boolean {
  return StackStatus === 'REVIEW_IN_PROGRESS' || StackStatus === 'ROLLBACK_COMPLETE';
}

export function isBusy({ StackStatus }: Stack): boolean {
  return StackStatus?.endsWith('_IN_PROGRESS') === true && StackStatus !== 'REVIEW_IN_PROGRESS';
}

/** A longer template has to lie in S3. */
export function fitsInRequest(body: string): boolean {
  return Buffer.byteLength(body) <= 51_200;
}

/** The deploy role is denied our own buckets, so templates for CloudFormation go into the CDK's. */
export function cdkBucketOf({ account, region }: Environment, qualifier: string): string {
  return `cdk-${qualifier}-assets-${account}-${region}`;
}

export function templateUrl({ region, urlSuffix }: Environment, bucket: string, key: string): string {
  return `https://s3.${region}.${urlSuffix}/${bucket}/${key}`;
}
