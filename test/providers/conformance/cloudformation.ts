import type { Row } from '../../support/conformance';

const NOTHING = 'It has no properties, and nothing in AWS.';

export const rows: Row[] = [
  {
    type: 'AWS::CloudFormation::WaitConditionHandle',
    skip: { update: NOTHING, remove: NOTHING, delete: NOTHING },
    setUp: () => ({
      create: {},
      check: async ({ made }) => expect(new URL(made.physicalId).hostname).toMatch(/\.invalid$/),
    }),
  },
];
