import { type Row, TAGS } from '../../support/conformance';

export const rows: Row[] = [
  {
    type: 'AWS::SecretsManager::Secret',
    unread: { SecretString: 'It is a secret.' },
    setUp: () => ({
      create: { SecretString: 'one', Description: 'one', Tags: TAGS.create },
      update: { Description: 'two', Tags: TAGS.update },
      remove: { Description: undefined, Tags: undefined },
    }),
  },
];
