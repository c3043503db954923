import { make, type Row, TAGS } from '../../support/conformance';

const zone = async (Name: string) => (await make('AWS::Route53::HostedZone', { Name })).Ref;
const vpc = async () => ({
  VPCId: (await make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })).Ref,
  VPCRegion: 'us-east-1',
});
const HostedZoneFeatures = 'A zone that has them goes to Cloud Control.';

export const rows: Row[] = [
  {
    type: 'AWS::Route53::HostedZone',
    lacks: { HostedZoneFeatures },
    setUp: () => ({
      create: { Name: 'public.example', HostedZoneConfig: { Comment: 'Old' }, HostedZoneTags: TAGS.create },
      update: { HostedZoneConfig: { Comment: 'New' }, HostedZoneTags: TAGS.update },
      remove: { HostedZoneConfig: undefined, HostedZoneTags: undefined },
    }),
  },
  {
    type: 'AWS::Route53::HostedZone',
    variant: 'private',
    lacks: { HostedZoneFeatures, NameServers: 'A private zone has none.' },
    skip: { remove: 'Without its VPCs it is another zone.' },
    setUp: async () => ({
      create: { Name: 'private.example.', VPCs: [await vpc(), await vpc()] },
      update: { VPCs: [await vpc()] },
    }),
  },
  {
    type: 'AWS::Route53::RecordSet',
    setUp: async () => ({
      create: {
        HostedZoneId: await zone('a.example'),
        Name: '*.a.example.',
        Type: 'A',
        TTL: '60',
        ResourceRecords: ['192.0.2.2', '192.0.2.1'],
      },
      update: { Type: 'CNAME', TTL: '300', ResourceRecords: ['b.example'], SetIdentifier: 'one', Weight: 5 },
      remove: { SetIdentifier: undefined, Weight: undefined },
    }),
  },
  {
    type: 'AWS::Route53::RecordSet',
    variant: 'alias in a zone given by name',
    skip: { remove: 'Every property is required.' },
    async setUp() {
      await zone('b.example');
      const alias = (DNSName: string) => ({ AliasTarget: { DNSName, HostedZoneId: 'Z2FDTNDATAQYW2' } });
      return {
        create: { HostedZoneName: 'b.example.', Name: 'b.example', Type: 'A', ...alias('one.cloudfront.net') },
        update: alias('two.cloudfront.net'),
      };
    },
  },
];
