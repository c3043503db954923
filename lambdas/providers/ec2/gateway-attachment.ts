import {
  AttachInternetGatewayCommand,
  AttachVpnGatewayCommand,
  DescribeVpnGatewaysCommand,
  DetachInternetGatewayCommand,
  DetachVpnGatewayCommand,
  type EC2Client,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { done, pending } from '../provider';
import { ignoring } from '../shared/errors';
import { toJson } from '../shared/properties';
import { text } from '../shared/schema';
import { mustExist, POLL_MS, unlessMissing } from './api';
import { type Blocker, deleteOrWait, interfacesWhere, nameOfInterface } from './blockers';
import { describeGateways } from './internet-gateway';
import { link } from './link';

const schema = z
  .strictObject({ VpcId: text, InternetGatewayId: text.optional(), VpnGatewayId: text.optional() })
  .refine(
    ({ InternetGatewayId, VpnGatewayId }) => (InternetGatewayId === undefined) !== (VpnGatewayId === undefined),
    'expected exactly one of InternetGatewayId, VpnGatewayId',
  );
type Properties = z.infer<typeof schema>;

export const gatewayAttachment = link<Properties>({
  type: 'AWS::EC2::VPCGatewayAttachment',
  schema,
  transient: ['Resource.AlreadyAssociated'],
  attributesOf: (id) => ({ AttachmentType: typeOf(id), Ref: refOf(id) }),
  slot: (properties) => `gateway-attachment:${idOf(properties)}`,

  async put(ec2, properties) {
    const { VpcId, InternetGatewayId, VpnGatewayId } = properties;
    if (!isAttached(await stateOf(ec2, properties))) {
      if (VpnGatewayId) await ec2.send(new AttachVpnGatewayCommand({ VpcId, VpnGatewayId }));
      else await ec2.send(new AttachInternetGatewayCommand({ VpcId, InternetGatewayId }));
    }
    const physicalId = idOf(properties);
    return { physicalId, ref: refOf(physicalId), attributes: { AttachmentType: typeOf(physicalId) } };
  },

  configure: async (ec2, properties) =>
    mustExist(await stateOf(ec2, properties), 'the attachment') === 'attaching' &&
    pending('The gateway is being attached', POLL_MS),

  async remove(ec2, properties, patience) {
    const { VpcId, InternetGatewayId, VpnGatewayId } = properties;
    if (!VpnGatewayId) {
      const detach = ec2.send(new DetachInternetGatewayCommand({ VpcId, InternetGatewayId }));
      return deleteOrWait(patience, ignoring(['Gateway.NotAttached'], detach), () => mappedAddresses(ec2, VpcId));
    }
    const state = await stateOf(ec2, properties);
    if (state === undefined) return done();
    if (state === 'attached') {
      const detach = ec2.send(new DetachVpnGatewayCommand({ VpcId, VpnGatewayId }));
      await ignoring(['InvalidVpnGatewayAttachment.NotFound'], detach);
    }
    return pending('The gateway is being detached', POLL_MS);
  },

  read: async (ec2, properties) =>
    isAttached(await stateOf(ec2, properties))
      ? { properties: toJson(properties), attributes: { AttachmentType: typeOf(idOf(properties)) } }
      : undefined,
});

function idOf({ VpcId, InternetGatewayId, VpnGatewayId }: Properties): string {
  return `${VpnGatewayId ?? InternetGatewayId}|${VpcId}`;
}

function typeOf(id: string): string {
  return /^vgw/i.test(id) ? 'VGW' : 'IGW';
}

function refOf(id: string): string {
  return `${typeOf(id)}${id.slice(id.indexOf('|'))}`;
}

function isAttached(state: string | undefined): boolean {
  return state !== undefined && state !== 'detaching';
}

async function stateOf(ec2: EC2Client, properties: Properties): Promise<string | undefined> {
  const { VpcId, InternetGatewayId = '', VpnGatewayId } = properties;
  const attachments = VpnGatewayId
    ? (await unlessMissing(ec2.send(new DescribeVpnGatewaysCommand({ VpnGatewayIds: [VpnGatewayId] }))))
        ?.VpnGateways?.[0]?.VpcAttachments
    : (await unlessMissing(describeGateways(ec2, [InternetGatewayId])))?.[0]?.Attachments;
  return attachments?.find((each) => each.VpcId === VpcId && each.State !== 'detached')?.State;
}

async function mappedAddresses(ec2: EC2Client, VpcId: string): Promise<Blocker[]> {
  return (await interfacesWhere(ec2, { 'vpc-id': VpcId }))
    .filter((each) => each.Association?.PublicIp)
    .map((each) => ({
      name: `${each.Association?.PublicIp} on ${nameOfInterface(each)}`,
      leaving: each.Status === 'detaching',
    }));
}
