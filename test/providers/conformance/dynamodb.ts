import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { type Row, TAGS } from '../../support/conformance';

const keyed = {
  KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
  AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
  BillingMode: 'PAY_PER_REQUEST',
};

export const rows: Row[] = [
  {
    type: 'AWS::DynamoDB::Table',
    setUp: () => ({
      create: { ...keyed, StreamSpecification: { StreamViewType: 'KEYS_ONLY' }, Tags: TAGS.create },
      update: { DeletionProtectionEnabled: true, Tags: TAGS.update },
      remove: { DeletionProtectionEnabled: false, Tags: undefined },
    }),
  },
  {
    type: 'AWS::DynamoDB::GlobalTable',
    setUp: () => ({
      create: {
        ...keyed,
        StreamSpecification: { StreamViewType: 'KEYS_ONLY' },
        WriteOnDemandThroughputSettings: { MaxWriteRequestUnits: 5 },
        Replicas: [
          { Region: 'us-east-1', ReadOnDemandThroughputSettings: { MaxReadRequestUnits: 7 }, Tags: TAGS.create },
        ],
      },
      update: {
        AttributeDefinitions: [...keyed.AttributeDefinitions, { AttributeName: 'a', AttributeType: 'S' }],
        GlobalSecondaryIndexes: [
          {
            IndexName: 'by-a',
            KeySchema: [{ AttributeName: 'a', KeyType: 'HASH' }],
            Projection: { ProjectionType: 'ALL' },
          },
        ],
        TimeToLiveSpecification: { Enabled: true, AttributeName: 'expires' },
        Replicas: [
          {
            Region: 'us-east-1',
            GlobalSecondaryIndexes: [{ IndexName: 'by-a', ContributorInsightsSpecification: { Enabled: true } }],
            PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
            Tags: TAGS.update,
          },
        ],
      },
      remove: { WriteOnDemandThroughputSettings: undefined, TimeToLiveSpecification: { Enabled: false } },
      check: async ({ name }) =>
        expect((await new DynamoDB().describeTable({ TableName: name })).Table!.OnDemandThroughput).toEqual({
          MaxReadRequestUnits: 7,
          MaxWriteRequestUnits: 5,
        }),
    }),
  },
];
