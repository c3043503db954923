import {
  DescribeSecretCommand,
  type DescribeSecretResponse,
  RemoveRegionsFromReplicationCommand,
  ReplicateSecretToRegionsCommand,
  SecretsManagerClient,
} from '@aws-sdk/client-secrets-manager';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { type Json, sameValue } from '../../contract/json';
import { type Context, done, pending, type Step } from '../provider';
import { ignoring } from '../shared/errors';
import { text } from '../shared/schema';

export const replicaList = z.array(z.strictObject({ Region: text, KmsKeyId: text.optional() }));
type Replicas = z.infer<typeof replicaList>;

export const NOT_FOUND = ['ResourceNotFoundException'];
export const POLL_MS = 1000;

export function describe(secrets: SecretsManagerClient, SecretId: string): Promise<DescribeSecretResponse | undefined> {
  return ignoring(NOT_FOUND, secrets.send(new DescribeSecretCommand({ SecretId })));
}

export function regionsOf(live: DescribeSecretResponse | undefined): string[] {
  return live?.ReplicationStatus?.flatMap(({ Region }) => Region ?? []) ?? [];
}

/** On a repeat (`again`) the regions may be gone already, though the secret still lists them. */
export async function removeReplicas(
  secrets: SecretsManagerClient,
  SecretId: string,
  regions: string[],
  again: boolean,
): Promise<void> {
  if (regions.length === 0) return;
  const command = new RemoveRegionsFromReplicationCommand({ SecretId, RemoveReplicaRegions: regions });
  await ignoring(again ? ['InvalidParameterException', 'InvalidRequestException'] : [], secrets.send(command));
}

/** Removes, adds, and waits for each. A replica's key cannot be changed, so such a replica is made anew. */
export async function syncReplicas(
  { aws }: Context,
  { physicalId: SecretId, checkpoint }: { physicalId: string; checkpoint?: Json },
  previous: Replicas = [],
  desired: Replicas = [],
): Promise<Step<undefined>> {
  if (sameValue(previous, desired)) return done();
  const secrets = aws.client(SecretsManagerClient);
  let live = await describe(secrets, SecretId);
  if (!live) return pending('Secrets Manager does not show the secret yet', POLL_MS, checkpoint);

  if (checkpoint !== 'adding') {
    const dropped = previous.filter((old) => !desired.some((each) => sameValue(each, old))).map(({ Region }) => Region);
    const listed = regionsOf(live).filter((region) => dropped.includes(region));
    await removeReplicas(secrets, SecretId, listed, checkpoint === 'removing');
    const remade = desired.filter(({ Region }) => dropped.includes(Region));
    const remaining = listed.join(', ') || (await firstExisting(aws, SecretId, remade));
    if (remaining) return pending(`Removing the replica in ${remaining}`, POLL_MS, 'removing');
    const AddReplicaRegions = desired.filter(({ Region }) => !regionsOf(live).includes(Region));
    if (AddReplicaRegions.length > 0) {
      await secrets.send(new ReplicateSecretToRegionsCommand({ SecretId, AddReplicaRegions }));
      live = await describe(secrets, SecretId);
    }
  }
  return waitUntilInSync(live, desired);
}

/** The first of these regions that still has its replica, which outlasts its entry in the secret's list. */
async function firstExisting(aws: Context['aws'], arn: string, replicas: Replicas): Promise<string | undefined> {
  for (const { Region } of replicas) {
    if (await describe(aws.client(SecretsManagerClient, Region), arn.split(':').with(3, Region).join(':')))
      return Region;
  }
  return undefined;
}

function waitUntilInSync(live: DescribeSecretResponse | undefined, desired: Replicas): Step<undefined> {
  for (const { Region } of desired) {
    const { Status, StatusMessage } = live?.ReplicationStatus?.find((each) => each.Region === Region) ?? {};
    if (Status === 'Failed') {
      throw new CdkwaveError(
        'RESOURCE_FAILED',
        `The secret could not be replicated to ${Region} (${StatusMessage}). Put that right, or take the region out of ReplicaRegions.`,
      );
    }
    if (Status !== 'InSync') return pending(`Replicating to ${Region}`, POLL_MS, 'adding');
  }
  return done();
}
