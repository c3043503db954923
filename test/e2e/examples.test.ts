import { ACM } from '@aws-sdk/client-acm';
import { APIGateway } from '@aws-sdk/client-api-gateway';
import { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2';
import { CloudFront } from '@aws-sdk/client-cloudfront';
import { CognitoIdentityProvider } from '@aws-sdk/client-cognito-identity-provider';
import { EC2 } from '@aws-sdk/client-ec2';
import { ECS } from '@aws-sdk/client-ecs';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { RDS } from '@aws-sdk/client-rds';
import { Route53 } from '@aws-sdk/client-route-53';
import { S3 } from '@aws-sdk/client-s3';
import { parameter, scratchFolder, stackOf } from '../support/apps';
import { ROOT, useControlPlane } from '../support/control-plane';
import { driftIn, failingAtTheEnd, makeUnkind, synthesized } from '../support/examples';
import { bucketsNamed, run, valueOf } from '../support/services';

const plane = useControlPlane({ proxy: true });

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
    databases: (await new RDS().describeDBInstances({})).DBInstances,
    balancers: (await new ElasticLoadBalancingV2().describeLoadBalancers({})).LoadBalancers,
    taskDefinitions: (await new ECS().listTaskDefinitions({ status: 'ACTIVE' })).taskDefinitionArns,
    buckets: await bucketsNamed(''),
  };
  return Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, list?.length ?? 0]));
}

interface Example {
  name: string;
  stack: string;
  /** Reads from the service something that the update changes. */
  read: (outputs: any) => Promise<unknown>;
  updated: unknown;
  /** The unkindness that it must have met. */
  meets: string[];
}

const EXAMPLES: Example[] = [
  {
    name: 'service',
    stack: 'Service',
    async read({ ClusterName, ServiceName, DatabaseId }) {
      const ecs = new ECS();
      const [service] = (await ecs.describeServices({ cluster: ClusterName, services: [ServiceName] })).services!;
      const { taskDefinition } = await ecs.describeTaskDefinition({ taskDefinition: service.taskDefinition });
      const [database] = (await new RDS().describeDBInstances({ DBInstanceIdentifier: DatabaseId })).DBInstances!;
      const release = taskDefinition!.containerDefinitions![0].environment!.find(({ name }) => name === 'RELEASE')!;
      return [service.desiredCount, release.value, database.AllocatedStorage];
    },
    updated: [2, '2', 30],
    meets: ['lag ec2', 'slow cloudcontrolapi', 'conflict cloudcontrolapi', 'throttle cloudcontrolapi'],
  },
  {
    name: 'network',
    stack: 'Network',
    read: async ({ SecurityGroupId }) =>
      (await new EC2().describeSecurityGroups({ GroupIds: [SecurityGroupId] }))
        .SecurityGroups![0].IpPermissions!.map(({ FromPort }) => FromPort!)
        .sort((a, b) => a - b),
    updated: [8443, 9100],
    meets: ['role ec2', 'lag ec2', 'slow ec2', 'conflict iam', 'throttle ec2'],
  },
  {
    name: 'site',
    stack: 'Site',
    async read({ DistributionId, BucketName: Bucket }) {
      const [cloudFront, s3] = [new CloudFront(), new S3()];
      const page = await s3.getObject({ Bucket, Key: 'index.html' });
      return {
        priceClass: (await cloudFront.getDistributionConfig({ Id: DistributionId })).DistributionConfig?.PriceClass,
        isInvalidated: (await cloudFront.listInvalidations({ DistributionId })).InvalidationList!.Quantity! > 0,
        pages: (await s3.listObjectsV2({ Bucket })).Contents!.map(({ Key }) => Key),
        index: [page.ContentType, /<h1>(.*)<\/h1>/.exec(await page.Body!.transformToString())![1]],
      };
    },
    updated: {
      priceClass: 'PriceClass_100',
      isInvalidated: true,
      pages: ['404.html', 'index.html'],
      index: ['text/html', 'We are open'],
    },
    meets: ['role lambda', 'lag s3', 'slow cloudfront', 'conflict route53', 'conflict s3', 'throttle cloudfront'],
  },
  {
    name: 'rest-api',
    stack: 'RestApi',
    read: async ({ UserPoolId }) =>
      (await new CognitoIdentityProvider().describeUserPool({ UserPoolId })).UserPool?.Policies?.PasswordPolicy
        ?.MinimumLength,
    updated: 12,
    meets: ['role lambda', 'lag iam', 'slow lambda', 'conflict apigateway', 'throttle cognito-idp'],
  },
  {
    name: 'http-api',
    stack: 'HttpApi',
    read: async ({ ApiId }) => (await new ApiGatewayV2().getIntegrations({ ApiId })).Items![0].TimeoutInMillis,
    updated: 5000,
    meets: ['role lambda', 'lag iam', 'slow lambda', 'conflict lambda', 'throttle apigateway'],
  },
];

// They run side by side, because each spends much of its time waiting.
describe('on an unkind AWS', () => {
  let unkind: Awaited<ReturnType<typeof makeUnkind>>;
  let appsOf: (name: string) => string[];
  let before: object;

  beforeAll(async () => {
    const variants = Object.fromEntries(EXAMPLES.map(({ name }) => [name, [{}, { variant: 'updated' }]]));
    [appsOf, unkind, before] = await Promise.all([synthesized(variants), makeUnkind(plane), census()]);
  });

  afterAll(() => (unkind.end(), expectNothingLeft()));

  async function expectNothingLeft() {
    expect(await census()).toEqual(before);
  }

  async function deployed(app: string) {
    const { code, stacks } = await run('deploy', '--app', app);
    expect([code, stacks[0].failures, stacks[0].pretended, stacks[0].guesses]).toEqual([0, [], [], {}]);
    return stacks[0].outputs;
  }

  test.concurrent.each(EXAMPLES)(
    'examples/$name is deployed, rolled back, updated and destroyed, with no diff or drift, nothing pretended and nothing left',
    async ({ name, stack, read, updated, meets }) => {
      const [first, second] = appsOf(name);
      const outputs = await deployed(first);
      const original = await read(outputs);
      expect(original).not.toEqual(updated);
      expect(await census()).not.toEqual(before);

      const failed = await run('deploy', '--app', failingAtTheEnd(second, stack));
      expect([failed.code, failed.stacks[0]]).toMatchObject([
        1,
        { rollback: 'completed', failures: [{ logicalId: 'Last', code: 'NAME_TAKEN' }], leftovers: [] },
      ]);
      expect([await read(outputs), await driftIn(unkind, stack)]).toEqual([original, { code: 0, unclean: [] }]);

      expect(await read(await deployed(second))).toEqual(updated);
      expect(await driftIn(unkind, stack)).toEqual({ code: 0, unclean: [] });
      expect((await run('diff', '--fail', '--app', second)).code).toBe(0);
      const destroyed = await run('destroy', '--yes', '--app', second);
      expect([destroyed.code, destroyed.stacks[0].leftovers]).toEqual([0, []]);
      expect(meets.filter((each) => !unkind.fired.has(each))).toEqual([]);
      expect(unkind.fired.has('role handler')).toBe(false);
    },
    600_000,
  );
});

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
