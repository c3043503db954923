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
];
