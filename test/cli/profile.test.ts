import { join } from 'node:path';
import { Aws } from '../../cli/aws';
import { runCli } from '../../cli/program';
import { folderWith, testHost } from './fixtures';

afterEach(() => jest.restoreAllMocks());

test("--profile gives that profile's keys and region, though the environment has keys of its own", async () => {
  const folder = folderWith({
    config: '[profile staging]\nregion = eu-west-1\naws_access_key_id = staging-id\naws_secret_access_key = dummy\n',
  });
  const { AWS_REGION: _, ...rest } = process.env;
  jest.replaceProperty(process, 'env', { ...rest, AWS_CONFIG_FILE: join(folder, 'config') });
  const connect = jest.spyOn(Aws, 'connect');
  jest.spyOn(Aws.prototype, 'controlPlane').mockRejectedValue(new Error('This is far enough.'));
  await runCli(['runs', '--profile', 'staging'], testHost().host);
  const aws: Aws = await connect.mock.results[0]!.value;
  expect([aws.region, (await aws.credentials()).accessKeyId]).toEqual(['eu-west-1', 'staging-id']);
});
