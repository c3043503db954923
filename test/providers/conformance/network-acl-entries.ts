import { EC2 } from '@aws-sdk/client-ec2';
import { make, type Row } from '../../support/conformance';

async function acl() {
  const VpcId = (await make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })).Ref;
  return (await new EC2().createNetworkAcl({ VpcId })).NetworkAcl!.NetworkAclId!;
}

const type = 'AWS::EC2::NetworkAclEntry';

export const rows: Row[] = [
  {
    type,
    async setUp() {
      const NetworkAclId = await acl();
      const rule = { NetworkAclId, RuleNumber: 100, RuleAction: 'allow', CidrBlock: '10.0.0.0/16' };
      // The same number in the other direction is another entry.
      await make(type, { ...rule, Egress: true, Protocol: -1 });
      return {
        create: { ...rule, Protocol: 6, PortRange: { From: 443, To: 444 } },
        async check({ made }) {
          const { NetworkAcls } = await new EC2().describeNetworkAcls({ NetworkAclIds: [NetworkAclId] });
          expect(NetworkAcls![0]!.Entries!.filter(({ Egress }) => !Egress)).toMatchObject([
            { RuleNumber: 100, Protocol: '6', PortRange: { From: 443, To: 444 } },
          ]);
          expect(made.physicalId).toBe(`${NetworkAclId}|100|false`);
        },
        update: { Protocol: 1, RuleAction: 'DENY', Icmp: { Type: 8, Code: -1 } },
        remove: { PortRange: undefined },
      };
    },
  },
  {
    type,
    variant: 'outbound for IPv6',
    skip: { remove: 'Every property is required.' },
    setUp: async () => ({
      create: {
        NetworkAclId: await acl(),
        RuleNumber: 7,
        Egress: true,
        Protocol: -1,
        RuleAction: 'deny',
        Ipv6CidrBlock: '::/0',
      },
      update: { Ipv6CidrBlock: '2001:db8::/32' },
    }),
  },
];
