import * as CloudFront from '@aws-sdk/client-cloudfront';
import { mockClient } from 'aws-sdk-client-mock';
import { distribution } from '../../../lambdas/providers/cloudfront/distribution';
import { apiConfigOf } from '../../../lambdas/providers/cloudfront/distribution-config';
import { templateConfigOf } from '../../../lambdas/providers/cloudfront/distribution-read';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { plain, rich } from './configs';

const cloudFront = mockClient(CloudFront.CloudFrontClient);
const thingOf = (DistributionConfig: any = plain) => new Driven(distribution, { DistributionConfig });

/** Each write gives a new ETag, and takes two looks to roll out. */
let live: { config: any; version: number; looks: number };

beforeEach(() => {
  cloudFront.reset().resolves({});
  const write = (config: object) => {
    live = { config, version: (live?.version ?? 0) + 1, looks: 0 };
    return { Distribution: { Id: 'E1' } };
  };
  cloudFront
    .on(CloudFront.CreateDistributionWithTagsCommand)
    .callsFake((input) => write(input.DistributionConfigWithTags.DistributionConfig));
  cloudFront.on(CloudFront.UpdateDistributionCommand).callsFake(async ({ IfMatch, DistributionConfig }) => {
    if (IfMatch !== `v${live.version}`) throw refusal('InvalidIfMatchVersion');
    return write(DistributionConfig);
  });
  cloudFront.on(CloudFront.GetDistributionCommand).callsFake(({ Id }) => ({
    ETag: `v${live.version}`,
    Distribution: {
      Id,
      Status: ++live.looks > 2 ? 'Deployed' : 'InProgress',
      DistributionConfig: Id === 'E1' ? live.config : { ...live.config, CallerReference: 'foreign' },
    },
  }));
});

test.each([
  [undefined, 0],
  ['full', 3],
] as const)('with the wait %s, a create and an update each look at the roll-out %d times', async (wait, looks) => {
  const thing = thingOf();
  thing.context.wait = wait;
  await thing.create();
  expect(live.looks).toBe(looks);
  await thing.update({ DistributionConfig: rich as any });
  expect([live.looks, live.config.CallerReference]).toEqual([looks, thing.token]);
});

test('it is deleted only once it is disabled and that has rolled out, with the latest ETag', async () => {
  await (await thingOf().create()).delete();
  expect([live.config.Enabled, live.looks]).toEqual([false, 3]);
  expect(inputsOf(cloudFront, CloudFront.DeleteDistributionCommand)).toEqual([
    { Id: 'E1', IfMatch: `v${live.version}` },
  ]);
});

test('an update that loses a race reads again', async () => {
  const thing = await thingOf().create();
  cloudFront.on(CloudFront.UpdateDistributionCommand).rejectsOnce(refusal('PreconditionFailed')).resolves({});
  await thing.update({ DistributionConfig: rich as any });
  expect(inputsOf(cloudFront, CloudFront.GetDistributionCommand)).toHaveLength(2);
});

test.each(['DistributionAlreadyExists', 'CNAMEAlreadyExists'])(
  'a repeated create that meets %s finds its own',
  async (name) => {
    const thing = await thingOf().create();
    cloudFront.on(CloudFront.CreateDistributionWithTagsCommand).rejects(refusal(name));
    cloudFront
      .on(CloudFront.ListDistributionsCommand)
      .resolves({ DistributionList: { Items: [{ Id: 'E0' }, { Id: 'E1' }] } as any });
    expect((await thing.create()).made.physicalId).toBe('E1');
    await expect(thingOf().create()).rejects.toThrow(name);
  },
);

test('lifetimes are left to a cache policy, and otherwise default to an order that CloudFront accepts', () => {
  expect(
    apiConfigOf(rich as any, '').CacheBehaviors!.Items!.map((each) => [each.MinTTL, each.DefaultTTL, each.MaxTTL]),
  ).toEqual([
    [0, 60, 60],
    [undefined, undefined, undefined],
  ]);
});

test.each<[string, (config: any) => unknown, object]>([
  ['origins in another order', (config) => config.Origins.Items.reverse(), {}],
  ['error pages in another order', (config) => config.CustomErrorResponses.Items.reverse(), {}],
  ['methods in another order', (config) => config.DefaultCacheBehavior.AllowedMethods.Items.reverse(), {}],
  [
    'fields that CloudFront adds',
    (config) => Object.assign(config.ViewerCertificate, { CertificateSource: 'acm' }),
    {},
  ],
  ['a changed field', (config) => (config.Comment = 'Other'), { Comment: 'Other' }],
  ['a field that left its default', (config) => (config.WebACLId = 'acl'), { WebACLId: 'acl' }],
  ['a lost alias', (config) => config.Aliases.Items.pop(), { Aliases: ['www.site.example'] }],
  [
    'a changed origin',
    (config) => (config.Origins.Items[0].OriginPath = '/x'),
    { Origins: [{ ...rich.Origins[0], OriginPath: '/x' }, rich.Origins[1]] },
  ],
])('a read shows what it should of %s', (_, change, difference) => {
  const config = structuredClone(apiConfigOf(rich as any, 'reference'));
  change(config);
  expect(templateConfigOf(config, rich as any)).toEqual({ ...rich, ...difference });
});

test('a read shows cache behaviours in the order that they have now', () => {
  const config = structuredClone(apiConfigOf(rich as any, 'reference'));
  config.CacheBehaviors!.Items!.reverse();
  expect(templateConfigOf(config, rich as any)).toMatchObject({
    CacheBehaviors: [{ PathPattern: '/static/*' }, { PathPattern: '/api/*' }],
  });
});
