import { UpdateResourceCommand } from '@aws-sdk/client-cloudcontrol';
import fc from 'fast-check';
import type { Pending } from '../../../lambdas/providers/provider';
import { inputsOf } from '../../support/mocked-calls';
import { type Driven, finish } from '../../support/provider';
import { BUS, POOL, useFake, VERSION, WIDGET } from './types';

const world = useFake();
const patches = () =>
  inputsOf(world.fake.cloudControl, UpdateResourceCommand).map((input) => JSON.parse(input.PatchDocument));
const add = (path: string, value: unknown) => ({ op: 'add', path, value });
const remove = (path: string) => ({ op: 'remove', path });
const tags = (...keys: string[]) => keys.map((Key) => ({ Key, Value: 'v' }));

function step(resource: Driven, properties: any, checkpoint?: any) {
  const { properties: previous, tags: previousTags } = resource.request();
  const request = { ...resource.request(properties, checkpoint), previous, previousTags, token: 'update' };
  return resource.provider.update(resource.context, request);
}

describe('the patch', () => {
  test.each([
    ['a changed value, and no default of AWS', { Size: 1, Label: 'a' }, { Size: '2', Label: 'a' }, [add('/Size', 2)]],
    ['a removal', { Size: 1 }, {}, [remove('/Size')]],
    ['an escaped key', { Labels: { a: '1' } }, { Labels: { a: '1', 'x/y~': '2' } }, [add('/Labels/x~1y~0', '2')]],
    [
      'a list as a whole',
      { Users: [{ Name: 'a' }, { Name: 'b' }] },
      { Users: [{ Name: 'b' }] },
      [add('/Users', [{ Name: 'b' }])],
    ],
    ['no removal of a write-only value', { Password: 'p' }, { Size: 1 }, [add('/Size', 1)]],
    [
      'no create-only value, even a write-only one',
      { Zone: 'a', Seed: 's' },
      { Zone: 'a', Seed: 's', Size: 1 },
      [add('/Size', 1)],
    ],
    [
      'only the mutable part of an object',
      { Engine: { Kind: 'k', Speed: 1 } },
      { Engine: { Kind: 'k' } },
      [remove('/Engine/Speed')],
    ],
  ])('holds %s', async (_, before, after, patch) => {
    await (await world.resource(WIDGET, before).create()).update(after);
    expect(patches()).toEqual([patch]);
  });

  test('write-only properties are sent again, at any depth', async () => {
    const hidden = { Password: 'p', Engine: { Kind: 'k', Token: 't' }, Users: [{ Name: 'a', Password: 'q' }] };
    const widget = await world.resource(WIDGET, hidden).create();
    await widget.update({ ...hidden, Size: 2 });
    expect(patches()).toEqual([
      [add('/Password', 'p'), add('/Engine/Token', 't'), add('/Users', hidden.Users), add('/Size', 2)],
    ]);
    expect(world.stored(widget)).toMatchObject(hidden);
  });

  test('an object that a read leaves out is added whole', async () => {
    const widget = await world.resource(WIDGET, { Engine: { Token: 't' } }).create();
    delete world.stored(widget).Engine;
    await widget.update({ Engine: { Token: 't' }, Size: 1 });
    expect(world.stored(widget).Engine).toEqual({ Token: 't' });
  });

  test.each([[{}], [{ Engine: { Speed: 2 } }]])(
    'what AWS put in an object survives a change to %j',
    async (after: any) => {
      const widget = await world.resource(WIDGET, { Engine: { Speed: 1 } }).create();
      world.stored(widget).Engine.Serial = 's';
      await widget.update(after);
      expect(world.stored(widget).Engine).toEqual({ Serial: 's', ...after.Engine });
    },
  );

  test.each([
    [
      BUS,
      'Tags',
      tags('old', 'kept'),
      tags('old', 'theirs', 'kept'),
      tags('kept', 'new'),
      tags('kept', 'new', 'theirs'),
    ],
    [BUS, 'Tags', tags('old'), tags('old', 'theirs'), undefined, tags('theirs')],
    [BUS, 'Tags', tags('old'), tags('old'), undefined, undefined],
    [POOL, 'UserPoolTags', undefined, { theirs: 'v' }, { new: 'v' }, { new: 'v', theirs: 'v' }],
    [POOL, 'UserPoolTags', { old: 'v' }, { old: 'v', theirs: 'v' }, undefined, { theirs: 'v' }],
  ])('tags that others added to a %s stay (%#)', async (type, property, before, live, after, expected) => {
    const template = (value: unknown): any => ({
      ...(type === BUS && { Name: 'b' }),
      ...(value ? { [property]: value } : {}),
    });
    const resource = await world.resource(type, template(before)).create();
    world.stored(resource)[property] = live;
    await resource.update(template(after));
    expect(world.stored(resource)[property]).toEqual(expected);
  });

  test('nothing is sent when the template means the same', async () => {
    await (await world.resource(WIDGET, { Size: 1, Password: 'p' }).create()).update({ Size: '1', Password: 'p' });
    expect(patches()).toEqual([]);
  });

  test('any sequence of templates leaves the resource as the last one has it', async () => {
    const word = fc.constantFrom('a', 'b');
    const some = (fields: Record<string, fc.Arbitrary<unknown>>) => fc.record(fields, { requiredKeys: [] });
    const template = some({
      Password: word,
      Labels: some({ x: word, 'y/z': word }),
      Engine: some({ Token: word, Speed: fc.nat(1), Spare: some({ Speed: fc.nat(1) }) }),
      Users: fc.array(some({ Name: word, Password: word }), { maxLength: 2 }),
    });
    const property = fc.asyncProperty(fc.array(template, { minLength: 1, maxLength: 3 }), async (templates) => {
      const widget = await world.resource(WIDGET).create();
      for (const [Size, each] of templates.entries()) {
        await widget.update({ ...each, Size });
        expect(world.stored(widget)).toEqual({ ...each, Size, Id: widget.made.physicalId, Ratio: 1 });
      }
    });
    await fc.assert(property, { seed: 4, numRuns: 60 });
  });
});

describe('an update whose checkpoint was lost', () => {
  const before = { Size: 1, Label: 'a' };
  const changes = [
    ['the same', { Size: 2, Label: 'a' }],
    ['shorter', { Size: 2 }],
    ['empty', { Size: 1 }],
  ] as const;

  test.each(changes)('ends with the first request when its patch is now %s', async (_, after) => {
    const widget = await world.resource(WIDGET, {}).create();
    await widget.update(before);
    await step(widget, after);
    await finish((at) => step(widget, after, at));
    expect([...world.fake.requests.values()].map(({ event }) => event.OperationStatus)).toEqual(
      Array(3).fill('SUCCESS'),
    );
  });

  test.each(changes)('fails with the first request when its patch is now %s', async (_, after) => {
    const widget = await world.resource(WIDGET, {}).create();
    await widget.update(before);
    world.fake.failures.push({ code: 'NotStabilized', leaves: 'effect' });
    await step(widget, after);
    await expect(finish((at) => step(widget, after, at))).rejects.toThrow('NotStabilized');
  });
});

describe('an update that cannot go ahead', () => {
  const unsupported = { code: 'ResourceUpdateNotSupportedError' };

  test.each([
    ['a type with no update handler', VERSION, { Description: 'b' }, VERSION],
    ['a create-only change that the plan missed', WIDGET, { Engine: { Kind: 'k' } }, 'Engine.Kind'],
  ])('%s is not supported, and nothing is sent', async (_, type, after, named) => {
    const updating = (await world.resource(type).create()).update(after);
    await expect(updating).rejects.toMatchObject({ ...unsupported, message: expect.stringContaining(named) });
    expect(patches()).toEqual([]);
  });

  test("a handler's NotUpdatable is not supported", async () => {
    const widget = await world.resource(WIDGET).create();
    world.fake.failures.push({ code: 'NotUpdatable', message: 'Size only grows' });
    await expect(widget.update({ Size: 1 })).rejects.toMatchObject({
      ...unsupported,
      message: expect.stringContaining('Size only grows'),
    });
  });

  test('a resource that is gone fails with the remedy', async () => {
    const widget = await world.resource(WIDGET).create();
    world.fake.resources.clear();
    await expect(widget.update({ Size: 1 })).rejects.toThrow(/no longer exists.*state orphan/);
  });

  test('a throttled handler is tried again', async () => {
    const widget = await world.resource(WIDGET).create();
    world.fake.failures.push({ code: 'Throttling' });
    await widget.update({ Size: 1 });
    expect(world.stored(widget).Size).toBe(1);
  });
});

describe('a delete', () => {
  test('is done when the resource is gone, and when it already was', async () => {
    const widget = await world.resource(WIDGET).create();
    world.fake.failures.push({ code: 'ResourceConflict' });
    await widget.delete();
    expect(await widget.read()).toBeUndefined();
    await expect(widget.delete()).resolves.toBeUndefined();
  });

  test('waits for a request that is still running', async () => {
    const widget = await world.resource(WIDGET).create();
    const { checkpoint } = (await step(widget, { Size: 1 })) as Pending;
    const waiting = await widget.provider.delete(widget.context, { ...widget.request(), token: 'delete' });
    expect(waiting).toMatchObject({ status: 'pending', reason: 'Another operation is in progress.' });
    await finish((at) => step(widget, { Size: 1 }, at ?? checkpoint));
    await widget.delete();
    expect(world.fake.resources.size).toBe(0);
  });

  test("fails with the handler's words", async () => {
    const widget = await world.resource(WIDGET).create();
    world.fake.failures.push({ code: 'InvalidRequest', message: 'It is protected.' });
    await expect(widget.delete()).rejects.toThrow(
      'Cloud Control could not delete it (InvalidRequest): It is protected.',
    );
  });
});
