import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AppSync } from '@aws-sdk/client-appsync';
import { EC2 } from '@aws-sdk/client-ec2';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { getAtt, parameter, ref, resource, scratchFolder, stackOf } from '../support/apps';
import { cli, useControlPlane } from '../support/control-plane';
import { standInDocker } from '../support/stand-in-docker';

// What a newcomer's first app is likely to hold, and the emulator alone would not do.

const plane = useControlPlane();

async function deploy(app: string, env = {}) {
  const { code, stdout, stderr } = await cli(['deploy', '--app', app, '--json'], { env });
  return { code, stderr, stack: JSON.parse(stdout).stacks?.[0] };
}

async function invoke(FunctionName: string) {
  const { Payload } = await new Lambda().invoke({ FunctionName, Payload: '{"asked":1}' });
  return JSON.parse(Payload!.transformToString());
}

test('a SAM function runs, beside an instance of the image that a public parameter names', async () => {
  const Default = '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-6.1-arm64';
  const app = stackOf(
    'Sam',
    {
      Host: resource('AWS::EC2::Instance')({ ImageId: ref('Image'), InstanceType: 't4g.nano' }),
      Fn: resource('AWS::Serverless::Function')({
        FunctionName: 'sam',
        Runtime: 'nodejs22.x',
        Handler: 'index.handler',
        InlineCode: 'exports.handler = async () => process.env.HOST',
        Environment: { Variables: { HOST: ref('Host') } },
      }),
    },
    {
      Transform: 'AWS::Serverless-2016-10-31',
      Parameters: { Image: { Type: 'AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', Default } },
    },
  );
  expect(await deploy(app)).toMatchObject({ code: 0, stack: { pretended: [] } });
  const { Reservations } = await new EC2().describeInstances({ InstanceIds: [await invoke('sam')] });
  const { Images } = await new EC2().describeImages({ ImageIds: [Reservations![0]!.Instances![0]!.ImageId!] });
  expect(Images).toMatchObject([{ Name: 'al2023-ami-kernel-6.1-arm64' }]);
});

test("a GraphQL API's key reaches its readers and is never written down, and a bad schema is rolled back", async () => {
  const [appsync, s3] = [new AppSync(), new S3()];
  const { apiId } = (await appsync.createGraphqlApi({ name: 'Books', authenticationType: 'API_KEY' })).graphqlApi!;
  const app = (Definition: string) =>
    stackOf(
      'Books',
      {
        Schema: resource('AWS::AppSync::GraphQLSchema')({ ApiId: apiId, Definition }),
        Key: resource('AWS::AppSync::ApiKey')({ ApiId: apiId }),
        Reader: parameter('/books/key', ref('Key')),
      },
      { Outputs: { Key: { Value: getAtt('Key', 'ApiKey') } } },
    );
  const made = await deploy(app('type Query { title: String }'));
  const broken = await deploy(app('type Query { title: Strng }'));
  expect([made.code, broken.stack.rollback]).toEqual([0, 'completed']);
  expect(broken.stderr).toMatch(/AppSync refused the schema: .*Strng/);

  const key = (await appsync.listApiKeys({ apiId })).apiKeys![0]!.id!;
  expect((await new SSM().getParameter({ Name: '/books/key' })).Parameter!.Value).toContain(`/apikey/${key}`);
  let written = JSON.stringify([made, broken]);
  for (const Bucket of [plane.info.stateBucket, plane.info.runsBucket]) {
    for (const { Key, VersionId } of (await s3.listObjectVersions({ Bucket })).Versions ?? [])
      written += await (await s3.getObject({ Bucket, Key, VersionId })).Body!.transformToString();
  }
  expect([written.includes(apiId!), written.includes(key)]).toEqual([true, false]);
});

/** A function whose image asset has this hash and this Dockerfile. */
function imageApp(hash: string, dockerfile: string) {
  const [folder, repositoryName] = [scratchFolder(), 'cdk-hnb659fds-container-assets-000000000000-us-east-1'];
  const write = (name: string, value: object) => writeFileSync(join(folder, name), JSON.stringify(value));
  mkdirSync(join(folder, 'image'));
  writeFileSync(join(folder, 'image', 'Dockerfile'), dockerfile);
  const source = { directory: 'image', dockerBuildArgs: { FLAVOUR: 'plain' }, platform: 'linux/amd64' };
  const image = { displayName: 'Worker/Image', source, destinations: { here: { repositoryName, imageTag: hash } } };
  write('assets.json', { version: '41.0.0', dockerImages: { [hash]: image } });
  const AssumeRolePolicyDocument = {
    Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'lambda.amazonaws.com' } }],
  };
  write('template.json', {
    Resources: {
      Role: resource('AWS::IAM::Role')({ AssumeRolePolicyDocument }),
      Worker: resource('AWS::Lambda::Function')({
        FunctionName: 'worker',
        Role: getAtt('Role', 'Arn'),
        PackageType: 'Image',
        Code: { ImageUri: `000000000000.dkr.ecr.us-east-1.amazonaws.com/${repositoryName}:${hash}` },
        ImageConfig: { Command: ['app.handler'] },
        Environment: { Variables: { TOKEN: 'not-on-a-command-line', HOME: '/home/worker' } },
        Timeout: 60,
      }),
    },
  });
  write('manifest.json', {
    version: '41.0.0',
    artifacts: {
      Assets: { type: 'cdk:asset-manifest', properties: { file: 'assets.json' } },
      Images: {
        type: 'aws:cloudformation:stack',
        environment: 'aws://unknown-account/unknown-region',
        properties: { templateFile: 'template.json' },
        dependencies: ['Assets'],
      },
    },
  });
  return folder;
}

test('an image asset is skipped aloud without Docker, and built and run with it', async () => {
  const app = imageApp('aaa', 'FROM first');
  const skipped = await deploy(app, standInDocker({ stopped: true }).env);
  const warning = expect.stringMatching(/Worker\/Image is skipped, because ".*docker info" finds no daemon/);
  expect(skipped).toMatchObject({ code: 0, stack: { counts: { created: 2 }, warnings: [warning] } });
  expect(skipped.stderr).toMatch(/is skipped[^]*creating Role[^]*deployed in[^]*is skipped/);
  expect(await invoke('worker')).toMatchObject({
    errorMessage: expect.stringContaining('start Docker and deploy again'),
  });

  const docker = standInDocker();
  expect((await deploy(app, docker.env)).stack.warnings).toBeUndefined();
  expect(await invoke('worker')).toMatchObject({
    event: { asked: 1 },
    image: 'FROM first',
    args: ['app.handler'],
    env: { TOKEN: 'not-on-a-command-line', HOME: '/home/worker', AWS_ENDPOINT_URL: process.env.AWS_ENDPOINT_URL },
  });
  // A login or a push would go to AWS.
  expect(docker.calls().map(([command]) => command)).toEqual(['info', 'inspect', 'build', 'run']);
  expect(docker.calls()[2]!.join(' ')).toBe(
    'build --platform linux/amd64 --build-arg FLAVOUR=plain --tag cdkasset-aaa .',
  );
  expect(docker.calls().flat().join(' ')).not.toContain('not-on-a-command-line');

  const broken = await deploy(imageApp('bbb', 'FORM typo'), docker.env);
  expect([broken.code, broken.stderr]).toEqual([1, expect.stringMatching(/unknown instruction[^]*could not build it/)]);

  await deploy(imageApp('ccc', 'FROM second'), docker.env);
  expect(await invoke('worker')).toMatchObject({ image: 'FROM second' });
});
