import { join } from 'node:path';
import { ACM } from '@aws-sdk/client-acm';
import { APIGateway } from '@aws-sdk/client-api-gateway';
import { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2';
import { CloudFront } from '@aws-sdk/client-cloudfront';
import { CognitoIdentityProvider } from '@aws-sdk/client-cognito-identity-provider';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { Route53 } from '@aws-sdk/client-route-53';
import { parameter, scratchFolder, stackOf } from '../support/apps';
import { ROOT, useControlPlane } from '../support/control-plane';
import { bucketsNamed, run, valueOf } from '../support/services';

const plane = useControlPlane();

async function synth(cwd: string, ...flags: string[]) {
  const output = scratchFolder();
  const { code, stderr } = await plane.cli(['synth', '--quiet', '--output', output, ...flags], { cwd });
  if (code !== 0) throw new Error(stderr);
  return output;
}

/** How many there are of everything that the examples make. */
async function census() {
  const ec2 = new EC2();
  const lists = {
    restApis: (await new APIGateway().getRestApis({})).items,
    httpApis: (await new ApiGatewayV2().getApis({})).Items,
    pools: (await new CognitoIdentityProvider().listUserPools({ MaxResults: 60 })).UserPools,
    functions: (await new Lambda().listFunctions({})).Functions,
    roles: (await new IAM().listRoles({})).Roles,
    profiles: (await new IAM().listInstanceProfiles({})).InstanceProfiles,
    vpcs: (await ec2.describeVpcs({})).Vpcs,
    subnets: (await ec2.describeSubnets({})).Subnets,
    groups: (await ec2.describeSecurityGroups({})).SecurityGroups,
    gateways: (await ec2.describeInternetGateways({})).InternetGateways,
    addresses: (await ec2.describeAddresses({})).Addresses,
    instances: (await ec2.describeInstances({})).Reservations?.flatMap(({ Instances = [] }) => Instances).filter(
      ({ State }) => State?.Name !== 'terminated',
    ),
    zones: (await new Route53().listHostedZones({})).HostedZones,
    distributions: (await new CloudFront().listDistributions({})).DistributionList?.Items,
    certificates: (await new ACM().listCertificates({})).CertificateSummaryList,
    buckets: await bucketsNamed(''),
  };
  return Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, list?.length ?? 0]));
}

async function expectDeployedWithoutDrift(app: string) {
  const deployed = await run('deploy', '--app', app);
  expect([
    deployed.code,
    deployed.stacks[0].failures,
    deployed.stacks[0].pretended,
    deployed.stacks[0].guesses,
  ]).toEqual([0, [], [], {}]);
  const { code, stacks } = await run('drift', deployed.stacks[0].stack);
  expect([code, stacks[0].drift.filter(({ status }: any) => status !== 'clean')]).toEqual([0, []]);
  return deployed.stacks[0];
}

test.each<[string, (outputs: any) => Promise<unknown>, unknown]>([
  [
    'rest-api',
    async ({ UserPoolId }) =>
      (await new CognitoIdentityProvider().describeUserPool({ UserPoolId })).UserPool?.Policies?.PasswordPolicy
        ?.MinimumLength,
    12,
  ],
  [
    'http-api',
    async ({ ApiId }) => (await new ApiGatewayV2().getIntegrations({ ApiId })).Items![0].TimeoutInMillis,
    5000,
  ],
  [
    'network',
    async ({ SecurityGroupId }) =>
      (await new EC2().describeSecurityGroups({ GroupIds: [SecurityGroupId] }))
        .SecurityGroups![0].IpPermissions!.map(({ FromPort }) => FromPort!)
        .sort((a, b) => a - b),
    [8443, 9100],
  ],
  [
    'site',
    async ({ DistributionId }) =>
      (await new CloudFront().getDistributionConfig({ Id: DistributionId })).DistributionConfig?.PriceClass,
    'PriceClass_100',
  ],
])(
  'examples/%s is deployed, updated and destroyed, with no drift, nothing pretended and nothing left',
  async (name, read, expected) => {
    const folder = join(ROOT, 'examples', name);
    const [before, first, updated] = await Promise.all([
      census(),
      synth(folder),
      synth(folder, '-c', 'variant=updated'),
    ]);
    await expectDeployedWithoutDrift(first);
    expect(await census()).not.toEqual(before);
    expect(await read((await expectDeployedWithoutDrift(updated)).outputs)).toEqual(expected);
    expect([(await run('destroy', '--yes', '--app', updated)).code, await census()]).toEqual([0, before]);
  },
);

test('cdkwave deploys its own control plane as an ordinary app, and that one deploys a stack', async () => {
  const there = ['--region', 'eu-west-1'];
  const app = await synth(ROOT, ...there, '-c', `emulatorUrl=${plane.url}`);
  const { code, stacks } = await run('deploy', '--app', app, ...there, '--control-plane-region', 'us-east-1');
  expect([code, stacks[0].failures, stacks[0].pretended]).toEqual([0, [], []]);

  const { bucket } = await run('state', 'info', ...there);
  expect([bucket === plane.info.stateBucket, await bucketsNamed(bucket)]).toEqual([false, [bucket]]);
  expect((await run('deploy', '--app', stackOf('Second', { P: parameter('/second', 'works') }), ...there)).code).toBe(
    0,
  );
  expect(await valueOf('/second', 'eu-west-1')).toBe('works');
});
