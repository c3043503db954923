/* oxlint-disable jest/no-conditional-expect -- what is checked depends on what each provider declares */
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { identify } from '../../lambdas/providers/import-ids';
import { directProviders } from '../../lambdas/providers';
import { OPERATION_TAG } from '../../lambdas/providers/provider';
import type { IdCheck } from '../../lambdas/providers/shared/ids';
import { fromTagList } from '../../lambdas/providers/shared/tags';
import { type Case, providerOf, type Row } from '../support/conformance';
import { useEmulator } from '../support/emulator';
import { Driven, env, finish } from '../support/provider';
import { resourceOf } from '../support/service-spec';

// One type or service alone: npx jest test/providers/conformance -t AWS::SQS

useEmulator();

const folder = join(__dirname, 'conformance');
const rows: Row[] = readdirSync(folder).flatMap((file) => require(join(folder, file)).rows);

const omit = (values: object, names: string[]): any =>
  Object.fromEntries(Object.entries(values).filter(([name]) => !names.includes(name)));
const tagMap = (tags: any = {}) => omit(Array.isArray(tags) ? fromTagList(tags) : tags, [OPERATION_TAG]);

/** Carries the operation's tag where the engine would add it, which is never in an update. */
class Subject extends Driven {
  private updating = false;

  get isTagged() {
    const { tagProperty, recovery, naming } = this.provider;
    return tagProperty !== undefined && (recovery === 'tag' || naming?.property !== undefined);
  }

  override async update(properties: any) {
    this.updating = true;
    await super.update(properties);
    this.updating = false;
  }

  override request(properties?: any, checkpoint?: any) {
    const request = super.request(properties, checkpoint);
    if (!this.isTagged || this.updating) return request;
    return { ...request, tags: { ...request.tags, [OPERATION_TAG]: this.token } };
  }
}

async function expectReadsBack(thing: Driven, { unread = {} }: Row) {
  const { tagProperty = '', volatile = [] } = thing.provider;
  const live = await thing.read();
  expect(live?.properties).toMatchObject(omit(thing.properties, [tagProperty, ...Object.keys(unread)]));
  if (!(tagProperty in unread))
    expect(tagMap(live!.properties[tagProperty])).toEqual(tagMap(thing.properties[tagProperty]));
  if (volatile !== 'all') expect(thing.made.attributes).toMatchObject(omit(live!.attributes, volatile));
  return live!.properties;
}

function expectAttributes({ provider, made }: Driven, { lacks = {} }: Row) {
  const documented = Object.keys(resourceOf(provider.type).attributes);
  const missing = documented.filter((name) => made.attributes[name] === undefined && !provider.echoes?.[name]);
  expect(missing.filter((name) => !(name in lacks || name.split('.')[0]! in lacks))).toEqual([]);
  expect({ ...made.attributes, Ref: made.ref ?? made.physicalId }).toMatchObject(
    provider.attributesOf?.(made.physicalId, env) ?? {},
  );
}

/** What the engine does when the answer to a create was lost must lead to the same resource, and to no other. */
async function expectRecovers(thing: Driven) {
  const { provider, context, made } = thing;
  const request = { ...thing.request(), physicalId: '', attributes: {} };
  if (provider.recovery === 'repeat') {
    const again = await finish((checkpoint) => provider.create(context, { ...request, checkpoint }));
    expect(again.physicalId).toBe(made.physicalId);
  } else if (provider.recovery !== 'none') {
    const found = await provider.find!(context, request);
    expect([found?.physicalId, found?.ref]).toEqual([made.physicalId, made.ref]);
    if (provider.recovery === 'name' && provider.tagProperty) expect(await found!.tags!()).toMatchObject(request.tags);
    const token = randomUUID();
    const other = provider.recovery === 'tag' ? { token, tags: { [OPERATION_TAG]: token } } : { name: 'another' };
    if (provider.recovery === 'tag' || provider.naming)
      expect(await provider.find!(context, { ...request, ...other })).toBeUndefined();
  }
  if (provider.complete) await finish((at) => provider.complete!(context, thing.request(undefined, at)));
}

/** `import` starts from what CloudFormation shows, which is `Ref`, and must come to the same record. */
async function expectImportable(thing: Driven) {
  const { provider, context, made } = thing;
  const request = { ...thing.request(), physicalId: made.ref ?? made.physicalId, attributes: {} };
  const { physicalId, ref } = await identify(provider, 'sdk', context, request);
  expect([physicalId, ref ?? provider.attributesOf?.(physicalId, env).Ref ?? physicalId]).toEqual([
    made.physicalId,
    request.physicalId,
  ]);
}

async function expectPresence(thing: Driven, exists: boolean) {
  const { provider, context } = thing;
  const { properties } = thing.request();
  if (provider.slots)
    expect(await provider.occupied!(context, properties)).toEqual(exists ? provider.slots(properties) : []);
  if (provider.find && !exists) expect(await thing.find()).toBeUndefined();
}

/** The types with a reusable id of which AWS says nothing that a successor would not share. */
const NO_BIRTHMARK = /^AWS::(CloudWatch::Alarm|Events::Rule|Lambda::Function|S3::Bucket|SNS::Topic)$/;

const hasReusableId = ({ provider }: Driven) =>
  provider.identify !== undefined || provider.naming?.property !== undefined;

/** Who has the recorded id, asked as the engine asks. Without `identify`, the id must be the name. */
function identityOf(thing: Driven) {
  const { provider, context, made } = thing;
  const request = { ...thing.request(), name: made.physicalId };
  return provider.identify ? provider.identify(context, request) : provider.find!(context, request);
}

/** Every way of asking must give the birthmark that it had at first, and the operation's tag. */
async function expectIdentity(thing: Subject, birthmark: string | undefined) {
  const answers = [await identityOf(thing), await thing.find(), await thing.read()];
  expect(answers.map((each) => each && { birthmark: each.birthmark })).toEqual(answers.map(() => ({ birthmark })));
  expect(thing.made.birthmark ?? birthmark).toBe(birthmark);
  if (thing.isTagged) expect(await (await identityOf(thing))!.tags!()).toMatchObject({ [OPERATION_TAG]: thing.token });
}

/** A stranger makes another under the same name. Some of the emulator's times are in whole seconds. */
async function expectSuccessorDiffers(thing: Subject, birthmark: string | undefined, bornBy: number) {
  if (/^\d+$|\.000Z$/.test(birthmark ?? ''))
    await setTimeout(Math.max(0, 1000 - (bornBy % 1000) + bornBy - Date.now()));
  const successor = await Object.assign(new Subject(thing.provider, thing.properties), { name: thing.name }).create();
  const identity = await identityOf(thing);
  expect(identity === undefined).toBe(successor.made.physicalId !== thing.made.physicalId);
  if (birthmark !== undefined) expect(identity?.birthmark).not.toBe(birthmark);
  expect((await identity?.tags?.())?.[OPERATION_TAG]).not.toBe(thing.token);
  await successor.delete();
}

/** A rollback sends the earlier properties again, whether the update that it reverts was applied or not. */
async function expectReverts(thing: Driven, { create: earlier, update, reverted }: Case) {
  const attempted = { ...earlier, ...update };
  const { tagProperty = '' } = thing.provider;
  const read = async () => {
    const { properties } = (await thing.read())!;
    return { ...properties, [tagProperty]: tagMap(properties[tagProperty]) };
  };
  const before = { ...(await read()), ...reverted };
  for (const isApplied of [false, true]) {
    if (isApplied) await thing.update(attempted);
    thing.properties = attempted;
    await thing.update(earlier);
    expect([isApplied, await read()]).toEqual([isApplied, before]);
  }
}

/** A wrong id must be refused, unless the provider goes by the properties and so still finds the resource. */
async function expectIdsChecked(thing: Driven) {
  const { provider, context, made, properties } = thing;
  const isId: IdCheck = (...given) => provider.isId?.(...(given as [string])) ?? true;
  const record = { properties, attributes: made.attributes };
  expect([isId(made.physicalId), isId(made.physicalId, record)]).toEqual([true, true]);
  for (const physicalId of ['garbage', 'garbage|', 'vol-0123abcd', 'arn:aws:glue:us-east-1:000000000000:job/garbage']) {
    if (!isId(physicalId, record)) continue;
    const live = await provider.read(context, { ...thing.request(), physicalId });
    expect([physicalId, live !== undefined]).toEqual([physicalId, true]);
  }
}

test("every id in cdkd's records is accepted", () => {
  const account = 'us-east-1:123456789012';
  const ids = {
    'AWS::AppSync::ApiKey': 'abcdefghijklmnopqrstuvwxyz|da2-abcdefghijklmnopqrstuvwxyz',
    'AWS::EC2::EIP': '192.0.2.1|eipalloc-0a1b2c3d',
    'AWS::Events::Rule': `arn:aws:events:${account}:rule/Producer-RC21A1702`,
    'AWS::IAM::AccessKey': 'EXAMPLEACCESSKEYID',
    'AWS::KMS::Alias': 'alias/peer/k',
    'AWS::KMS::Key': 'fc641d89-360f-4933-bfdd-e426dec3e348',
    'AWS::Lambda::Permission': 'RAllowEventRuleProducerFn1CC7789C9C5B46F8',
    'AWS::Logs::LogGroup': '/cdkd/Producer-Lg419948D3',
    'AWS::Route53::RecordSet': 'Z0123|www.example.com.|A',
    'AWS::SNS::Subscription': `arn:aws:sns:${account}:Producer-TD925BC7E:ea612b5e-86f7-4d04-aec0-0bed169da0b7`,
    'AWS::SNS::Topic': `arn:aws:sns:${account}:Producer-TD925BC7E`,
    'AWS::SQS::Queue': 'https://sqs.us-east-1.amazonaws.com/123456789012/Producer-Q63C6E3AB',
    'AWS::SSM::Parameter': '/Consumer-Auto29EF6E69',
    'AWS::SecretsManager::Secret': `arn:aws:secretsmanager:${account}:secret:Producer-Gen8625934A-XAqjCr`,
  };
  expect(Object.entries(ids).filter(([type, id]) => !providerOf(type).isId!(id))).toEqual([]);
});

test.each([
  ['AWS::SecretsManager::Secret', 'db', { properties: { Name: 'db' }, attributes: { Id: 'db' } }],
  ['AWS::Route53::HostedZone', '/hostedzone/Z1', { attributes: { Id: 'Z1' } }],
  ['AWS::Lambda::Permission', 'fn|Sid', { attributes: { Id: 'fn|Sid' } }],
  ['AWS::IAM::Role', 'myrole', { attributes: { Arn: 'arn:aws:iam::1:role/MyRole' } }],
  ['AWS::IAM::Role', 'app-us-east-1', { attributes: { Arn: 'arn:aws:iam::1:role/app-{{resolve:secretsmanager:x}}' } }],
])('%s accepts the id %s, which an import or an earlier version may have recorded', (type, id, record) => {
  expect((providerOf(type).isId as IdCheck)(id, record)).toBe(true);
});

test('every direct provider has a row', () => {
  expect(directProviders.map(({ type }) => type).filter((type) => !rows.some((row) => row.type === type))).toEqual([]);
});

test.each(rows.map((row) => [[row.type, row.variant].join(' ').trim(), row] as const))(
  '%s is made once, read, changed, reverted, reset and deleted twice',
  async (_, row) => {
    const { skip = {} } = row;
    const given = await row.setUp();
    const { create, update, remove } = given;
    expect({ update: !update, remove: !remove }).toEqual({ update: 'update' in skip, remove: 'remove' in skip });

    const thing = new Subject(providerOf(row.type), create);
    await expectPresence(thing, false);
    await thing.create();
    expectAttributes(thing, row);
    const bornBy = Date.now();
    const { birthmark } = (await thing.read())!;
    if (hasReusableId(thing)) {
      expect(birthmark === undefined).toBe(NO_BIRTHMARK.test(row.type));
      await expectIdentity(thing, birthmark);
    }
    await expectIdsChecked(thing);
    if (!skip.repeat) await expectRecovers(thing);
    await expectPresence(thing, true);
    await expectReadsBack(thing, row);
    await expectImportable(thing);
    await given.check?.(thing);

    if (update) {
      if (!skip.revert) await expectReverts(thing, given);
      await thing.update({ ...create, ...update });
      await expectReadsBack(thing, row);
    }
    if (remove) {
      expect(Object.keys(thing.properties)).toEqual(expect.arrayContaining(Object.keys(remove)));
      await thing.update(omit(thing.properties, Object.keys(remove)));
      const live = await expectReadsBack(thing, row);
      const resets = omit(remove, [thing.provider.tagProperty ?? '']);
      expect(Object.fromEntries(Object.keys(resets).map((name) => [name, live[name]]))).toEqual(resets);
    }
    // An overwritten parameter no longer shows when it was made.
    if (hasReusableId(thing)) await expectIdentity(thing, row.type === 'AWS::SSM::Parameter' ? undefined : birthmark);
    if (skip.delete) return;
    await thing.delete();
    expect(await thing.read()).toBeUndefined();
    await expectPresence(thing, false);
    await thing.delete();
    if (hasReusableId(thing)) {
      expect(await identityOf(thing)).toBeUndefined();
      await expectSuccessorDiffers(thing, birthmark, bornBy);
    }
  },
);
