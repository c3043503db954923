import { type Row, TAGS } from '../../support/conformance';

export const rows: Row[] = [
  {
    type: 'AWS::Logs::LogGroup',
    setUp: () => ({
      create: { RetentionInDays: 7, Tags: TAGS.create },
      update: { RetentionInDays: 14, Tags: TAGS.update },
      remove: { RetentionInDays: undefined, Tags: undefined },
    }),
  },
];
