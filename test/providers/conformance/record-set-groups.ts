import { Route53 } from '@aws-sdk/client-route-53';
import { make, type Row } from '../../support/conformance';

const zone = async (Name: string) => (await make('AWS::Route53::HostedZone', { Name })).Ref;
const record = (Name: string, Type: string, value: string, more = {}) => ({
  Name,
  Type,
  TTL: '60',
  ResourceRecords: [value],
  ...more,
});

export const rows: Row[] = [
  {
    type: 'AWS::Route53::RecordSetGroup',
    async setUp() {
      const HostedZoneId = await zone('group.example');
      const weighted = (SetIdentifier: string, Weight: number) =>
        record('www.group.example.', 'A', `192.0.2.${Weight}`, { SetIdentifier, Weight });
      return {
        create: { HostedZoneId, Comment: 'Two', RecordSets: [weighted('blue', 1), weighted('green', 2)] },
        async check({ made }) {
          const { ResourceRecordSets } = await new Route53().listResourceRecordSets({ HostedZoneId });
          expect(ResourceRecordSets!.flatMap(({ Weight }) => Weight ?? [])).toEqual([1, 2]);
          expect(made.ref).toBe('Thing');
        },
        update: { RecordSets: [weighted('green', 3), record('mail.group.example', 'CNAME', 'b.example')] },
        remove: { Comment: undefined },
      };
    },
  },
  {
    type: 'AWS::Route53::RecordSetGroup',
    variant: 'in a zone given by name',
    skip: { remove: 'Without its records there is nothing to read.' },
    async setUp() {
      const HostedZoneId = await zone('named.example');
      return {
        create: {
          HostedZoneName: 'named.example.',
          RecordSets: [record('a.named.example', 'A', '192.0.2.1', { HostedZoneId })],
        },
        update: { RecordSets: [record('a.named.example', 'CNAME', 'b.example')] },
      };
    },
  },
];
