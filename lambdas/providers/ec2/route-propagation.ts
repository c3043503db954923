import { DisableVgwRoutePropagationCommand, EC2Client, EnableVgwRoutePropagationCommand } from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { isNamed } from '../../contract/errors';
import { memberships } from '../shared/memberships';
import { text, textList } from '../shared/schema';
import { NOT_VISIBLE_YET, unlessMissing } from './api';
import { describeTables } from './route-table';

const schema = z.strictObject({ VpnGatewayId: text, RouteTableIds: textList });

export const routePropagation = memberships<z.infer<typeof schema>>({
  type: 'AWS::EC2::VPNGatewayRoutePropagation',
  schema,
  // An attachment takes a while to be known everywhere.
  retry: { transient: [...NOT_VISIBLE_YET, 'Gateway.NotAttached'] },
  // Its `Ref` is the gateway, which may change in place.
  volatile: 'all',
  idOf: ({ VpnGatewayId }) => VpnGatewayId,
  holderOf: ({ VpnGatewayId }) => VpnGatewayId,
  membersOf: ({ RouteTableIds }) => RouteTableIds,
  propertiesOf: (VpnGatewayId, RouteTableIds) => ({ VpnGatewayId, RouteTableIds }),
  slot: (gateway, table) => `route-propagation:${table}|${gateway}`,

  async among({ aws }, gateway, tables) {
    const found = await Promise.all(tables.map((table) => propagates(aws.client(EC2Client), gateway, table)));
    return tables.filter((_, index) => found[index]);
  },

  add: ({ aws }, GatewayId, RouteTableId) =>
    aws.client(EC2Client).send(new EnableVgwRoutePropagationCommand({ GatewayId, RouteTableId })),

  async remove({ aws }, GatewayId, RouteTableId) {
    const ec2 = aws.client(EC2Client);
    await unlessMissing(ec2.send(new DisableVgwRoutePropagationCommand({ GatewayId, RouteTableId }))).catch(
      async (error: unknown) => {
        // A gateway that has been detached is no obstacle, unless the table still lists it.
        if (!isNamed(error, 'Gateway.NotAttached') || (await propagates(ec2, GatewayId, RouteTableId))) throw error;
      },
    );
  },
});

/** One table a call, because EC2 refuses a whole list if one of them is gone. */
async function propagates(ec2: EC2Client, gateway: string, tableId: string): Promise<boolean> {
  const [table] = (await unlessMissing(describeTables(ec2, [tableId]))) ?? [];
  return table?.PropagatingVgws?.some(({ GatewayId }) => GatewayId === gateway) ?? false;
}
