import {
  CreateRouteCommand,
  DeleteRouteCommand,
  type EC2Client,
  ReplaceRouteCommand,
  type Route,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { done } from '../provider';
import { mayBeForeign } from '../shared/errors';
import { pick, toJson } from '../shared/properties';
import { text } from '../shared/schema';
import { unlessMissing } from './api';
import { canonicalRange } from './cidr';
import { link } from './link';
import { describeTables } from './route-table';

const DESTINATIONS = ['DestinationCidrBlock', 'DestinationIpv6CidrBlock', 'DestinationPrefixListId'] as const;

const targets = z.strictObject({
  CarrierGatewayId: text,
  CoreNetworkArn: text,
  EgressOnlyInternetGatewayId: text,
  GatewayId: text,
  InstanceId: text,
  LocalGatewayId: text,
  NatGatewayId: text,
  NetworkInterfaceId: text,
  OdbNetworkArn: text,
  TransitGatewayId: text,
  VpcPeeringConnectionId: text,
});

const schema = targets
  .extend({
    VpcEndpointId: text,
    DestinationCidrBlock: text,
    DestinationIpv6CidrBlock: text,
    DestinationPrefixListId: text,
  })
  .partial()
  .extend({ RouteTableId: text })
  .refine(
    (properties) => DESTINATIONS.filter((name) => properties[name] !== undefined).length === 1,
    `expected exactly one of ${DESTINATIONS.join(', ')}`,
  );
type Properties = z.infer<typeof schema>;

export const route = link<Properties>({
  type: 'AWS::EC2::Route',
  schema,
  // A route that EC2 did not show a moment ago, and targets that are still starting.
  transient: [
    'RouteAlreadyExists',
    'IncorrectInstanceState',
    { name: 'InvalidInstanceID', message: /not in a valid state/i },
  ],
  attributesOf: (id) => ({ CidrBlock: id.slice(id.indexOf('|') + 1) }),
  slot: (properties) => `route:${properties.RouteTableId}|${canonicalRange(destinationOf(properties))}`,

  async put(ec2, properties) {
    if (await get(ec2, properties)) await ec2.send(new ReplaceRouteCommand(properties));
    else await ec2.send(new CreateRouteCommand(properties));
    const CidrBlock = destinationOf(properties);
    return { physicalId: `${properties.RouteTableId}|${CidrBlock}`, attributes: { CidrBlock } };
  },

  async remove(ec2, properties) {
    if (leadsElsewhere(await get(ec2, properties), properties)) {
      throw mayBeForeign(`The route to ${destinationOf(properties)} has another target than this stack gave it`);
    }
    await unlessMissing(ec2.send(new DeleteRouteCommand(pick(properties, 'RouteTableId', ...DESTINATIONS))));
    return done();
  },

  async read(ec2, declared) {
    const live = await get(ec2, declared);
    if (!live) return undefined;
    // EC2 shows an endpoint as a gateway, and both an instance and its interface whichever of them was given.
    const isEndpoint = live.GatewayId?.startsWith('vpce-') && declared.GatewayId !== live.GatewayId;
    const implied = declared.InstanceId && live.InstanceId ? 'NetworkInterfaceId' : 'InstanceId';
    return {
      properties: toJson({
        ...pick(declared, 'RouteTableId', ...DESTINATIONS),
        ...pick(live, ...targets.keyof().options),
        ...(isEndpoint && { GatewayId: undefined, VpcEndpointId: live.GatewayId }),
        [implied]: undefined,
      }),
      attributes: { CidrBlock: destinationOf(declared) },
    };
  },
});

/** A route has no id or tags, so only its target tells it from a later one. One whose target is gone leads nowhere. */
function leadsElsewhere(live: Route | undefined, declared: Properties): boolean {
  const names = targets.keyof().options;
  const ours = [declared.VpcEndpointId, ...names.map((name) => declared[name])];
  const found = names.flatMap((name) => live?.[name] || []);
  return live?.State !== 'blackhole' && found.length > 0 && !found.some((target) => ours.includes(target));
}

function destinationOf(each: Pick<Route, (typeof DESTINATIONS)[number]>): string {
  return each.DestinationCidrBlock ?? each.DestinationIpv6CidrBlock ?? each.DestinationPrefixListId ?? '';
}

/** A route that a gateway propagates may share its destination with ours. */
async function get(ec2: EC2Client, properties: Properties): Promise<Route | undefined> {
  const [table] = (await unlessMissing(describeTables(ec2, [properties.RouteTableId]))) ?? [];
  const destination = canonicalRange(destinationOf(properties));
  return table?.Routes?.find(
    (each) => each.Origin !== 'EnableVgwRoutePropagation' && canonicalRange(destinationOf(each)) === destination,
  );
}
