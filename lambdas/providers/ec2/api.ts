import type { Filter } from '@aws-sdk/client-ec2';
import { type ErrorMatch, ignoring } from '../shared/errors';

const NOT_SHOWN = 'NotShownYet';

const MISSING = [
  'InvalidAddress.NotFound',
  'InvalidAllocationID.NotFound',
  'InvalidAssociationID.NotFound',
  'InvalidElasticIpID.NotFound',
  'InvalidGatewayID.NotFound',
  'InvalidGroup.NotFound',
  'InvalidInstanceID.NotFound',
  'InvalidInternetGatewayID.NotFound',
  'InvalidNatGatewayID.NotFound',
  'InvalidNetworkInterfaceID.NotFound',
  'InvalidRoute.NotFound',
  'InvalidRouteTableID.NotFound',
  'InvalidSecurityGroupRuleId.NotFound',
  'InvalidSubnetID.NotFound',
  'InvalidTransitGatewayID.NotFound',
  'InvalidVpcID.NotFound',
  'InvalidVpnGatewayID.NotFound',
  'NatGatewayNotFound',
];

/** For some seconds after a create, any EC2 call may deny that the new resource exists. */
export const NOT_VISIBLE_YET: ErrorMatch[] = [...MISSING, NOT_SHOWN];

export const POLL_MS = 2000;

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return ignoring(MISSING, call);
}

/** The value, or else an error that `NOT_VISIBLE_YET` matches, so that the step is retried. */
export function mustExist<T>(value: T | undefined, what: string): T {
  if (value !== undefined) return value;
  throw Object.assign(new Error(`EC2 does not show ${what}. Check that it has not been deleted.`), { name: NOT_SHOWN });
}

export function where(conditions: Record<string, string | undefined>): { Filters: Filter[] } {
  const given = Object.entries(conditions).flatMap(([Name, value]) => (value ? [{ Name, Values: [value] }] : []));
  return { Filters: given };
}
