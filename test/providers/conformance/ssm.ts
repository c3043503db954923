import type { Row } from '../../support/conformance';

export const rows: Row[] = [
  {
    type: 'AWS::SSM::Parameter',
    setUp: () => ({
      create: { Type: 'String', Value: 'one', Description: 'one', Tags: { changes: '1', goes: '1' } },
      update: { Value: 'two', Tags: { changes: '2', comes: '1' } },
      remove: { Description: undefined, Tags: undefined },
    }),
  },
];
