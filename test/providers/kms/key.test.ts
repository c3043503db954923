import * as sdk from '@aws-sdk/client-kms';
import { mockClient } from 'aws-sdk-client-mock';
import { key } from '../../../lambdas/providers/kms/key';
import { OPERATION_TAG } from '../../../lambdas/providers/provider';
import { refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { existing, writesOf } from '../writes';

const kms = mockClient(sdk.KMSClient);
beforeEach(() => {
  kms.reset().resolves({});
  kms.on(sdk.DescribeKeyCommand).callsFake(({ KeyId }) => ({ KeyMetadata: { KeyId, KeyState: 'Enabled' } }));
});

test('a key is found on a later page, past keys that refuse to show their tags', async () => {
  const thing = new Driven(key, {});
  kms
    .on(sdk.ListKeysCommand)
    .resolvesOnce({ Keys: [{ KeyId: 'theirs' }], NextMarker: 'more' })
    .resolves({ Keys: [{ KeyId: 'ours' }] });
  kms.on(sdk.ListResourceTagsCommand, { KeyId: 'theirs' }).rejects(refusal('AccessDeniedException'));
  kms
    .on(sdk.ListResourceTagsCommand, { KeyId: 'ours' })
    .resolves({ Tags: [{ TagKey: OPERATION_TAG, TagValue: thing.token }] });
  expect((await thing.find())!.physicalId).toBe('ours');
});

test('a create waits for a new principal and for its own key, and sets rotation before it disables', async () => {
  const early = refusal(
    'MalformedPolicyDocumentException',
    'Policy contains a statement with one or more invalid principals.',
  );
  kms
    .on(sdk.CreateKeyCommand)
    .rejectsOnce(early)
    .resolves({ KeyMetadata: { KeyId: 'k' } });
  kms.on(sdk.EnableKeyRotationCommand).rejectsOnce(refusal('NotFoundException')).resolves({});
  await new Driven(key, { Enabled: false, EnableKeyRotation: true }).create();
  expect(
    writesOf(kms)
      .map(([name]) => name)
      .join(' '),
  ).toBe('CreateKey CreateKey EnableKeyRotation EnableKeyRotation DisableKey');
});

test('another key spec is refused before anything changes, and that refusal can be rolled back', async () => {
  const changed = { KeySpec: 'RSA_2048', Description: 'new' };
  await expect(existing(key, 'k', {}).update(changed)).rejects.toMatchObject({
    code: 'ResourceUpdateNotSupportedError',
  });
  expect(writesOf(kms)).toEqual([]);
  await existing(key, 'k', changed).update({});
  expect(writesOf(kms)).toEqual([['UpdateKeyDescription', { KeyId: 'k', Description: '' }]]);
});

test('a delete keeps the declared window, and fails in any state but a pending deletion', async () => {
  const thing = existing(key, 'k', { PendingWindowInDays: 9 });
  kms.on(sdk.ScheduleKeyDeletionCommand).rejects(refusal('KMSInvalidStateException'));
  await expect(thing.delete()).rejects.toMatchObject({ name: 'KMSInvalidStateException' });
  kms.on(sdk.DescribeKeyCommand).resolves({ KeyMetadata: { KeyId: 'k', KeyState: 'PendingReplicaDeletion' } });
  await thing.delete();
  expect(writesOf(kms)[1]).toEqual(['ScheduleKeyDeletion', { KeyId: 'k', PendingWindowInDays: 9 }]);
});
