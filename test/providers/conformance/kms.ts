import { KMS } from '@aws-sdk/client-kms';
import { make, type Row, TAGS } from '../../support/conformance';
import { allow } from '../life-cycle-tools';

const grant = (action: string) =>
  allow(action, { Principal: { AWS: 'arn:aws:iam::000000000000:root' }, Resource: '*' });

export const rows: Row[] = [
  {
    type: 'AWS::KMS::Key',
    unread: { PendingWindowInDays: 'It is sent only with the delete.' },
    setUp: () => ({
      create: {
        Description: 'one',
        KeyPolicy: grant('kms:*'),
        EnableKeyRotation: true,
        PendingWindowInDays: 7,
        Tags: TAGS.create,
      },
      update: {
        Description: 'two',
        KeyPolicy: grant('*'),
        RotationPeriodInDays: 90,
        Enabled: false,
        Tags: TAGS.update,
      },
      remove: {
        Description: '',
        KeyPolicy: expect.objectContaining({ Id: 'key-default-1' }),
        EnableKeyRotation: false,
        RotationPeriodInDays: undefined,
        Enabled: true,
        Tags: undefined,
      },
      check: async ({ made }) =>
        expect((await new KMS().getKeyRotationStatus({ KeyId: made.physicalId })).KeyRotationEnabled).toBe(true),
    }),
  },
  {
    type: 'AWS::KMS::Alias',
    skip: { remove: 'Every property is required.' },
    setUp: async () => ({
      create: { AliasName: 'alias/data', TargetKeyId: (await make('AWS::KMS::Key')).Arn },
      update: { TargetKeyId: (await make('AWS::KMS::Key')).KeyId },
    }),
  },
];
