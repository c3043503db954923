import { DeleteRepositoryCommand, ECRClient } from '@aws-sdk/client-ecr';
import { mockClient } from 'aws-sdk-client-mock';
import { generateName } from '../../../lambdas/apply/names';
import { repository } from '../../../lambdas/providers/ecr/repository';
import { refusal } from '../../support/mocked-calls';
import { existing } from '../writes';

test('a repository with images is deleted only with EmptyOnDelete', async () => {
  const ecr = mockClient(ECRClient);
  ecr.on(DeleteRepositoryCommand).rejects(refusal('RepositoryNotEmptyException'));
  ecr.on(DeleteRepositoryCommand, { force: true }).resolves({});
  await expect(existing(repository, 'images', {}).delete()).rejects.toThrow(/still holds images.*emptyOnDelete/);
  await expect(existing(repository, 'images', { EmptyOnDelete: 'false' }).delete()).rejects.toThrow(/still holds/);
  await expect(existing(repository, 'images', { EmptyOnDelete: true }).delete()).resolves.toBeUndefined();
});

test('a generated name has no capitals and no double hyphen', () => {
  expect(generateName(repository.naming!, 'My--Shop', 'Images', {})).toMatch(/^my-shop-images-[a-z0-9]{12}$/);
});
