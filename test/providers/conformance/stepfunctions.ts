import { type Row, TAGS } from '../../support/conformance';

const saying = (Result: string) => ({ StartAt: 'Say', States: { Say: { Type: 'Pass', Result, End: true } } });

export const rows: Row[] = [
  {
    type: 'AWS::StepFunctions::StateMachine',
    setUp: () => ({
      create: { RoleArn: 'arn:aws:iam::000000000000:role/machine', Definition: saying('one'), Tags: TAGS.create },
      update: { Definition: saying('two'), Tags: TAGS.update },
      remove: { Tags: undefined },
    }),
  },
];
