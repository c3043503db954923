import { Aws } from '../../cli/aws';
import { configure } from '../../cli/configuration';

afterEach(() => jest.restoreAllMocks());

test.each([
  [{ region: 'eu-west-1' }, { CDKWAVE_REGION: 'eu-west-2', AWS_REGION: 'eu-west-3' }, 'eu-west-1'],
  [{}, { CDKD_REGION: 'eu-west-2', AWS_REGION: 'eu-west-3' }, 'eu-west-2'],
  [{}, { AWS_REGION: '', AWS_DEFAULT_REGION: 'eu-west-3' }, 'eu-west-3'],
  [{}, {}, undefined],
])('With the flags %j and the variables %j, the region is %s', (flags, env, region) => {
  expect(configure(flags, env).region).toBe(region);
});

test("An emulator's variables take the place of all the user's AWS settings, and --region still counts", () => {
  const users = {
    AWS_SESSION_TOKEN: 'token',
    CDKWAVE_PROFILE: 'production',
    CDKWAVE_CONTROL_PLANE_REGION: 'eu-west-2',
    PATH: '/bin',
  };
  const emulator = { AWS_ENDPOINT_URL: 'http://127.0.0.1:9', AWS_REGION: 'us-east-1' };
  const config = configure({ local: true, region: 'eu-west-1' }, users, emulator);
  expect(config).toMatchObject({
    endpoint: 'http://127.0.0.1:9',
    region: 'eu-west-1',
    profile: undefined,
    controlPlaneRegion: undefined,
    env: { PATH: '/bin' },
  });
  expect(config.env).not.toHaveProperty('AWS_SESSION_TOKEN');
});

test('A connection keeps nothing of the profile and region of the one before it', async () => {
  const env = { ...process.env };
  jest.replaceProperty(process, 'env', { ...env });
  await Aws.connect(configure({ profile: 'staging', region: 'eu-west-1' }, env));
  const aws = await Aws.connect(configure({}, env));
  expect([aws.region, (await aws.credentials()).accessKeyId, process.env]).toEqual(['us-east-1', 'test', env]);
});
