import {
  CreateNetworkAclEntryCommand,
  DeleteNetworkAclEntryCommand,
  DescribeNetworkAclsCommand,
  type EC2Client,
  type NetworkAclEntry,
  ReplaceNetworkAclEntryCommand,
  type RuleAction,
} from '@aws-sdk/client-ec2';
import type * as z from 'zod';
import type { JsonObject } from '../../contract/json';
import { done } from '../provider';
import { ignoring, mayBeForeign } from '../shared/errors';
import { withIdAttribute } from '../shared/ids';
import { pick, toJson } from '../shared/properties';
import { flag, number, partial, text } from '../shared/schema';
import { rangeAs } from './cidr';
import { link } from './link';

const schema = partial({
  Egress: flag,
  CidrBlock: text,
  Ipv6CidrBlock: text,
  PortRange: partial({ From: number, To: number }),
  Icmp: partial({ Code: number, Type: number }),
})
  .extend({ NetworkAclId: text, RuleNumber: number, Protocol: number, RuleAction: text })
  .refine(
    ({ CidrBlock, Ipv6CidrBlock }) => (CidrBlock === undefined) !== (Ipv6CidrBlock === undefined),
    'expected exactly one of CidrBlock, Ipv6CidrBlock',
  );
type Properties = z.infer<typeof schema>;

const GONE = ['InvalidNetworkAclID.NotFound', 'InvalidNetworkAclEntry.NotFound'];
const [ICMP, TCP, UDP, ICMPV6] = [1, 6, 17, 58];

export const networkAclEntry = link<Properties>({
  type: 'AWS::EC2::NetworkAclEntry',
  schema,
  // A list or an entry that EC2 did not show a moment ago.
  transient: [...GONE, 'NetworkAclEntryAlreadyExists'],
  attributesOf: (Id) => ({ Id }),
  slot: (properties) => `network-acl-entry:${idOf(properties)}`,

  async put(ec2, properties) {
    const entry = {
      ...keyOf(properties),
      ...pick(properties, 'CidrBlock', 'Ipv6CidrBlock', 'PortRange'),
      Protocol: String(properties.Protocol),
      RuleAction: properties.RuleAction.toLowerCase() as RuleAction,
      IcmpTypeCode: properties.Icmp,
    };
    if (await get(ec2, properties)) await ec2.send(new ReplaceNetworkAclEntryCommand(entry));
    else await ec2.send(new CreateNetworkAclEntryCommand(entry));
    return withIdAttribute('Id', idOf(properties));
  },

  async remove(ec2, properties) {
    const live = await get(ec2, properties);
    // An entry has no id or tags, so only what it says tells it from a later one of the same number.
    if (live && !isLike(live, properties)) {
      throw mayBeForeign(
        `Rule ${properties.RuleNumber} of ${properties.NetworkAclId} has another range or action than this stack gave it`,
      );
    }
    await ignoring(GONE, ec2.send(new DeleteNetworkAclEntryCommand(keyOf(properties))));
    return done();
  },

  async read(ec2, declared) {
    const live = await get(ec2, declared);
    return live && { properties: propertiesOf(live, declared), attributes: { Id: idOf(declared) } };
  },
});

function keyOf({ NetworkAclId, RuleNumber, Egress = false }: Properties): {
  NetworkAclId: string;
  RuleNumber: number;
  Egress: boolean;
} {
  return { NetworkAclId, RuleNumber, Egress };
}

function idOf({ NetworkAclId, RuleNumber, Egress = false }: Properties): string {
  return [NetworkAclId, RuleNumber, Egress].join('|');
}

function isLike(live: NetworkAclEntry, declared: Properties): boolean {
  const shown = propertiesOf(live, declared);
  return (['CidrBlock', 'Ipv6CidrBlock', 'RuleAction'] as const).every((name) => shown[name] === declared[name]);
}

function propertiesOf(live: NetworkAclEntry, declared: Properties): JsonObject {
  const Protocol = Number(live.Protocol);
  // EC2 drops ports and ICMP codes that mean nothing to the protocol.
  const hasPorts = Protocol === TCP || Protocol === UDP;
  const hasCodes = Protocol === ICMP || (Protocol === ICMPV6 && live.Ipv6CidrBlock !== undefined);
  return toJson({
    ...pick(declared, 'NetworkAclId', 'RuleNumber', 'Egress'),
    Protocol,
    RuleAction: live.RuleAction === declared.RuleAction.toLowerCase() ? declared.RuleAction : live.RuleAction,
    CidrBlock: rangeAs(declared.CidrBlock, live.CidrBlock),
    Ipv6CidrBlock: rangeAs(declared.Ipv6CidrBlock, live.Ipv6CidrBlock),
    PortRange: hasPorts ? live.PortRange : declared.PortRange,
    Icmp: hasCodes ? live.IcmpTypeCode : declared.Icmp,
  });
}

async function get(ec2: EC2Client, properties: Properties): Promise<NetworkAclEntry | undefined> {
  const { NetworkAclId, RuleNumber, Egress } = keyOf(properties);
  const answer = await ignoring(GONE, ec2.send(new DescribeNetworkAclsCommand({ NetworkAclIds: [NetworkAclId] })));
  return answer?.NetworkAcls?.[0]?.Entries?.find((each) => each.RuleNumber === RuleNumber && each.Egress === Egress);
}
