import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAM } from '@aws-sdk/client-iam';
import { make, type Row } from '../../support/conformance';

const skip = { remove: 'Every property is required.' };
const three = <T>(one: () => Promise<T>) => Promise.all([one(), one(), one()]);
const certificate = (digit: string) => ({
  CertificateArn: `arn:aws:acm:us-east-1:000000000000:certificate/${digit.repeat(8)}-0000-0000-0000-000000000000`,
});

export const rows: Row[] = [
  {
    type: 'AWS::IAM::UserToGroupAddition',
    skip,
    async setUp() {
      const iam = new IAM();
      for (const GroupName of ['readers', 'writers']) await iam.createGroup({ GroupName });
      const [a, b, c] = await three(async () => (await make('AWS::IAM::User')).Ref);
      return {
        create: { GroupName: 'readers', Users: [a, b] },
        async check() {
          const { Users } = await iam.getGroup({ GroupName: 'readers' });
          expect(Users!.map(({ UserName }) => UserName)).toEqual(expect.arrayContaining([a, b]));
        },
        update: { GroupName: 'writers', Users: [b, c] },
      };
    },
  },
  {
    type: 'AWS::EC2::VPNGatewayRoutePropagation',
    skip,
    async setUp() {
      const ec2 = new EC2();
      const VpcId = (await make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })).Ref;
      const { VpnGatewayId } = (await ec2.createVpnGateway({ Type: 'ipsec.1' })).VpnGateway!;
      await ec2.attachVpnGateway({ VpcId, VpnGatewayId });
      const [a, b, c] = await three(async () => (await make('AWS::EC2::RouteTable', { VpcId })).Ref);
      return {
        create: { VpnGatewayId, RouteTableIds: [a, b] },
        async check({ made }) {
          const { RouteTables } = await ec2.describeRouteTables({ RouteTableIds: [b] });
          expect(RouteTables![0]!.PropagatingVgws).toEqual([{ GatewayId: VpnGatewayId }]);
          expect(made.physicalId).toBe(VpnGatewayId);
        },
        update: { RouteTableIds: [b, c] },
      };
    },
  },
  {
    type: 'AWS::ElasticLoadBalancingV2::ListenerCertificate',
    skip,
    async setUp() {
      const elb = new ElasticLoadBalancingV2();
      const { LoadBalancers } = await elb.createLoadBalancer({ Name: 'certificates' });
      const { Listeners } = await elb.createListener({
        LoadBalancerArn: LoadBalancers![0]!.LoadBalancerArn,
        Protocol: 'HTTPS',
        Port: 443,
        Certificates: [certificate('0')],
        DefaultActions: [{ Type: 'fixed-response', FixedResponseConfig: { StatusCode: '200' } }],
      });
      const { ListenerArn } = Listeners![0]!;
      return {
        create: { ListenerArn, Certificates: [certificate('1')] },
        async check() {
          expect((await elb.describeListenerCertificates({ ListenerArn })).Certificates).toEqual([
            { ...certificate('0'), IsDefault: true },
            { ...certificate('1'), IsDefault: false },
          ]);
        },
        // The default may be on the list too, and stays the default when it leaves the list.
        update: { Certificates: [certificate('0')] },
      };
    },
  },
];
