/* oxlint-disable jest/no-conditional-expect -- what is checked depends on what each provider declares */
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { identify } from '../../lambdas/import/ids';
import { directProviders } from '../../lambdas/providers';
import { fromTagList } from '../../lambdas/providers/mechanics';
import { OPERATION_TAG } from '../../lambdas/providers/provider';
import { providerOf, type Row } from '../support/conformance';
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

/** Carries the operation's tag where the engine would add it. */
class Subject extends Driven {
  override request(properties?: any, checkpoint?: any) {
    const request = super.request(properties, checkpoint);
    if (this.provider.recovery !== 'tag') return request;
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

test('every direct provider has a row', () => {
  expect(directProviders.map(({ type }) => type).filter((type) => !rows.some((row) => row.type === type))).toEqual([]);
});

test.each(rows.map((row) => [[row.type, row.variant].join(' ').trim(), row] as const))(
  '%s is made once, read, changed, reset and deleted twice',
  async (_, row) => {
    const { skip = {} } = row;
    const given = await row.setUp();
    const { create, update, remove } = given;
    expect({ update: !update, remove: !remove }).toEqual({ update: 'update' in skip, remove: 'remove' in skip });

    const thing = new Subject(providerOf(row.type), create);
    await expectPresence(thing, false);
    await thing.create();
    expectAttributes(thing, row);
    if (!skip.repeat) await expectRecovers(thing);
    await expectPresence(thing, true);
    await expectReadsBack(thing, row);
    await expectImportable(thing);
    await given.check?.(thing);

    if (update) {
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
    if (skip.delete) return;
    await thing.delete();
    expect(await thing.read()).toBeUndefined();
    await expectPresence(thing, false);
    await thing.delete();
  },
);
