import {
  CreateRouteTableCommand,
  DeleteRouteTableCommand,
  DescribeRouteTablesCommand,
  type EC2Client,
  type Filter,
  type RouteTable,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import type { Made } from '../provider';
import { present } from '../shared/errors';
import { idLike, prefixed, withIdAttribute } from '../shared/ids';
import { Patience } from '../shared/patience';
import { tagList, text } from '../shared/schema';
import { deleteOrWait } from './blockers';
import { tagged } from './tagged';

const schema = z.strictObject({ VpcId: text, Tags: tagList.optional() });

export const routeTable = tagged<z.infer<typeof schema>, RouteTable>({
  type: 'AWS::EC2::RouteTable',
  schema,
  resourceType: 'route-table',
  isId: idLike(prefixed('rtb'), 'RouteTableId'),
  attributesOf: (RouteTableId) => ({ RouteTableId }),
  describe: describeTables,
  madeOf,

  async create(ec2, { properties: { VpcId }, token }, TagSpecifications) {
    const command = new CreateRouteTableCommand({ VpcId, ClientToken: token, TagSpecifications });
    return madeOf(present((await ec2.send(command)).RouteTable, 'route table'));
  },

  delete: (ec2, RouteTableId, { now, checkpoint }) =>
    deleteOrWait(new Patience(now, checkpoint), ec2.send(new DeleteRouteTableCommand({ RouteTableId })), async () => {
      const [table] = (await describeTables(ec2, [RouteTableId])) ?? [];
      return (table?.Associations ?? []).map(({ SubnetId, GatewayId }) => ({
        name: `its association with ${SubnetId ?? GatewayId ?? 'the VPC, as the main table'}`,
      }));
    }),

  read: (_ec2, { VpcId }) => ({ VpcId }),
});

export async function describeTables(
  ec2: EC2Client,
  RouteTableIds?: string[],
  Filters?: Filter[],
): Promise<RouteTable[] | undefined> {
  return (await ec2.send(new DescribeRouteTablesCommand({ RouteTableIds, Filters }))).RouteTables;
}

function madeOf(live: RouteTable): Made {
  return withIdAttribute('RouteTableId', live.RouteTableId);
}
