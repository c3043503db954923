import {
  DescribeInstancesCommand,
  type EC2Client,
  type Filter,
  type Instance,
  StartInstancesCommand,
  StopInstancesCommand,
} from '@aws-sdk/client-ec2';
import { CdkwaveError } from '../../contract/errors';
import { pending, type Pending } from '../provider';
import { mustExist } from './api';

export const STATE_POLL_MS = 3000;

export async function describeInstances(
  ec2: EC2Client,
  InstanceIds?: string[],
  Filters?: Filter[],
): Promise<Instance[]> {
  const { Reservations = [] } = await ec2.send(new DescribeInstancesCommand({ InstanceIds, Filters }));
  return Reservations.flatMap(({ Instances = [] }) => Instances);
}

export async function getInstance(ec2: EC2Client, id: string): Promise<Instance> {
  return mustExist((await describeInstances(ec2, [id]))[0], id);
}

export function isEnding({ State }: Instance): boolean {
  return State?.Name === 'shutting-down' || State?.Name === 'terminated';
}

export async function stopped(ec2: EC2Client, id: string): Promise<Pending | undefined> {
  const live = await getInstance(ec2, id);
  if (live.State?.Name === 'stopped') return undefined;
  if (live.State?.Name === 'running') await ec2.send(new StopInstancesCommand({ InstanceIds: [id] }));
  return waitOn(live, 'stop');
}

export function start(ec2: EC2Client, id: string): Promise<unknown> {
  return ec2.send(new StartInstancesCommand({ InstanceIds: [id] }));
}

/** One that is shown as stopped has either failed to start, or is shown as it was a moment ago. */
export async function running(ec2: EC2Client, id: string): Promise<Pending | undefined> {
  const live = await getInstance(ec2, id);
  if (live.State?.Name === 'running') return undefined;
  if (live.State?.Name !== 'pending' && live.StateReason?.Code !== 'Client.UserInitiatedShutdown') throw failed(live);
  return waitOn(live, 'start');
}

function waitOn(live: Instance, verb: string): Pending {
  if (isEnding(live)) throw failed(live);
  return pending(`The instance has yet to ${verb}`, STATE_POLL_MS);
}

function failed({ InstanceId, State, StateReason }: Instance): CdkwaveError {
  const reason = StateReason?.Message ?? 'no reason was given';
  return new CdkwaveError('RESOURCE_FAILED', `The instance ${InstanceId} is ${State?.Name}: ${reason}`);
}
