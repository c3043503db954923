import {
  DeleteProvisionedConcurrencyConfigCommand,
  GetProvisionedConcurrencyConfigCommand,
  type GetProvisionedConcurrencyConfigResponse,
  LambdaClient,
  PutProvisionedConcurrencyConfigCommand,
} from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { type Context, pending } from '../provider';
import { ignoring } from '../shared/errors';
import { number } from '../shared/schema';
import type { Substep } from '../shared/steps';
import { NOT_FOUND } from './api';

/** A version or an alias of a function. */
export interface Qualified {
  FunctionName: string;
  Qualifier: string;
}

/** `name[:qualifier]`, however the function is spelt: by its name, or by a whole or partial ARN. */
export function shortName(functionName: string, qualifier?: string): string {
  const name = functionName.replace(/^.*?:function:/, '');
  return qualifier === undefined ? name : `${name.split(':')[0]}:${qualifier}`;
}

export const provisioning = z.strictObject({ ProvisionedConcurrentExecutions: number });
type Provisioning = z.infer<typeof provisioning>;

const POLL_MS = 5000;

function provisioned(
  lambda: LambdaClient,
  target: Qualified,
): Promise<GetProvisionedConcurrencyConfigResponse | undefined> {
  // Lambda gives the last of these errors for an alias of $LATEST, which cannot have provisioned concurrency.
  const none = [NOT_FOUND, 'ProvisionedConcurrencyConfigNotFoundException', 'InvalidParameterValueException'];
  return ignoring(none, lambda.send(new GetProvisionedConcurrencyConfigCommand(target)));
}

export async function liveProvisioning(lambda: LambdaClient, target: Qualified): Promise<Provisioning | undefined> {
  const count = (await provisioned(lambda, target))?.RequestedProvisionedConcurrentExecutions;
  return count ? { ProvisionedConcurrentExecutions: count } : undefined;
}

export async function releaseProvisioning(lambda: LambdaClient, target: Qualified): Promise<void> {
  if (await liveProvisioning(lambda, target)) await lambda.send(new DeleteProvisionedConcurrencyConfigCommand(target));
}

export function provisioningSubsteps(
  { aws, wait }: Context,
  target: Qualified,
  wanted: Provisioning | undefined,
): Substep[] {
  if (!wanted) return [];
  const lambda = aws.client(LambdaClient);
  const request = async (): Promise<void> => {
    const live = await provisioned(lambda, target);
    const isSo = live?.RequestedProvisionedConcurrentExecutions === wanted.ProvisionedConcurrentExecutions;
    if (!isSo || live.Status === 'FAILED')
      await lambda.send(new PutProvisionedConcurrencyConfigCommand({ ...target, ...wanted }));
  };
  const ready = async (): Promise<unknown> => {
    const live = await provisioned(lambda, target);
    if (live?.Status !== 'FAILED')
      return live?.Status !== 'READY' && pending('Lambda is provisioning concurrency', POLL_MS);
    const name = shortName(target.FunctionName, target.Qualifier);
    const reason = live.StatusReason ?? 'it gave no reason';
    throw new CdkwaveError('RESOURCE_FAILED', `Lambda could not provision concurrency for ${name}: ${reason}`);
  };
  return [request, wait !== 'none' && ready];
}
