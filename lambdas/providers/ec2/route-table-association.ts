import {
  AssociateRouteTableCommand,
  DisassociateRouteTableCommand,
  type EC2Client,
  ReplaceRouteTableAssociationCommand,
  type RouteTableAssociation,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { done } from '../provider';
import { withIdAttribute } from '../shared/ids';
import { toJson } from '../shared/properties';
import { text } from '../shared/schema';
import { unlessMissing, where } from './api';
import { link } from './link';
import { describeTables } from './route-table';

const schema = z.strictObject({ RouteTableId: text, SubnetId: text });
type Properties = z.infer<typeof schema>;

export const routeTableAssociation = link<Properties>({
  type: 'AWS::EC2::SubnetRouteTableAssociation',
  schema,
  transient: ['Resource.AlreadyAssociated'],
  attributesOf: (Id) => ({ Id }),
  slot: ({ SubnetId }) => `route-table-association:${SubnetId}`,

  async put(ec2, properties) {
    return withIdAttribute('Id', await associate(ec2, properties));
  },

  async remove(ec2, { SubnetId, RouteTableId }) {
    const live = await get(ec2, SubnetId);
    // An association with another table is someone else's.
    if (live?.RouteTableId === RouteTableId) {
      const command = new DisassociateRouteTableCommand({ AssociationId: live.RouteTableAssociationId });
      await unlessMissing(ec2.send(command));
    }
    return done();
  },

  async read(ec2, { SubnetId }) {
    const live = await get(ec2, SubnetId);
    if (!live) return undefined;
    return {
      properties: toJson({ SubnetId, RouteTableId: live.RouteTableId }),
      attributes: toJson({ Id: live.RouteTableAssociationId }),
    };
  },
});

/** A subnet moves from one table to the next in one call, so it is never without its routes. */
async function associate(ec2: EC2Client, { SubnetId, RouteTableId }: Properties): Promise<string | undefined> {
  const live = await get(ec2, SubnetId);
  if (!live) return (await ec2.send(new AssociateRouteTableCommand({ SubnetId, RouteTableId }))).AssociationId;
  const AssociationId = live.RouteTableAssociationId;
  if (live.RouteTableId === RouteTableId) return AssociationId;
  return (await ec2.send(new ReplaceRouteTableAssociationCommand({ AssociationId, RouteTableId }))).NewAssociationId;
}

async function get(ec2: EC2Client, SubnetId: string): Promise<RouteTableAssociation | undefined> {
  const tables = await describeTables(ec2, undefined, where({ 'association.subnet-id': SubnetId }).Filters);
  return tables
    ?.flatMap((table) => table.Associations ?? [])
    .find((each) => each.SubnetId === SubnetId && !/^(disassociat|failed)/.test(each.AssociationState?.State ?? ''));
}
