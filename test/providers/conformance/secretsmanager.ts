import { RDS } from '@aws-sdk/client-rds';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { make, type Row, TAGS } from '../../support/conformance';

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
  {
    type: 'AWS::SecretsManager::SecretTargetAttachment',
    skip: {
      remove: 'Every property is required.',
      delete: "Reading cannot see it go, since it lives in the secret's value.",
    },
    unread: { TargetId: "It is in the secret's value.", TargetType: "It is in the secret's value." },
    async setUp() {
      const { Ref: SecretId } = await make('AWS::SecretsManager::Secret', { SecretString: '{"password":"p"}' });
      for (const DBClusterIdentifier of ['first', 'second'])
        await new RDS().createDBCluster({
          DBClusterIdentifier,
          Engine: 'aurora-postgresql',
          MasterUsername: 'admin',
          MasterUserPassword: 'password',
        });
      return {
        create: { SecretId, TargetType: 'AWS::RDS::DBCluster', TargetId: 'first' },
        update: { TargetId: 'second' },
        check: async () =>
          expect(JSON.parse((await new SecretsManager().getSecretValue({ SecretId })).SecretString!)).toMatchObject({
            password: 'p',
            engine: 'postgres',
            port: 5432,
            dbClusterIdentifier: 'first',
          }),
      };
    },
  },
];
