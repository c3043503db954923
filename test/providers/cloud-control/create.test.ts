import {
  CreateResourceCommand,
  GetResourceCommand,
  GetResourceRequestStatusCommand,
} from '@aws-sdk/client-cloudcontrol';
import { faultOf } from '../../../lambdas/aws/faults';
import { toFailure } from '../../../lambdas/contract/errors';
import { FailedAfterMaking, OPERATION_TAG, type Pending } from '../../../lambdas/providers/provider';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { type Driven, finish } from '../../support/provider';
import { BUS, CLIENT, DATABASE, GROUP, INSTANCE, MACHINE, POOL, useFake, WIDGET } from './types';

const world = useFake();
const step = (resource: Driven, checkpoint?: any, more = {}) =>
  resource.provider.create(resource.context, { ...resource.request(undefined, checkpoint), ...more });
const failureOf = (work: Promise<unknown>): Promise<any> =>
  work.then(
    () => expect('success').toBe('a failure'),
    (error) => error,
  );
const NEW_ROLE = 'The role defined for the function cannot be assumed by Lambda.';

describe('what is sent', () => {
  test.each([
    [
      { Size: '7', Ratio: '0.5', Enabled: 'True' },
      { Size: 7, Ratio: 0.5, Enabled: true },
    ],
    [
      { Label: 7, Labels: { a: false } },
      { Label: '7', Labels: { a: 'false' } },
    ],
    [
      { Label: { a: 1 }, Policy: '{"Version":"1"}' },
      { Label: '{"a":1}', Policy: { Version: '1' } },
    ],
    [
      { Either: '{"a":"1"}', Policy: { a: '1', b: null } },
      { Either: '{"a":"1"}', Policy: { a: '1', b: null } },
    ],
    [{ Engine: { Spare: { Speed: '2' } }, Label: null }, { Engine: { Spare: { Speed: 2 } } }],
    [
      { Users: [{ Name: 1 }], Source: { Port: '80' } },
      { Users: [{ Name: '1' }], Source: { Port: 80 } },
    ],
  ])('%j goes as %j', async (properties, sent) => {
    await world.resource(WIDGET, properties).create();
    expect(JSON.parse(inputsOf(world.fake.cloudControl, CreateResourceCommand)[0].DesiredState)).toEqual(sent);
  });

  test.each(['', 'seven', '0x10', '99999999999999999999'])('%j is not turned into a number', async (Size) => {
    await expect(world.resource(WIDGET, { Size }).create()).rejects.toThrow('expected type: integer');
  });

  test.each([
    [
      BUS,
      { Name: 'b' },
      'Tags',
      [
        { Key: 'own', Value: 'stack' },
        { Key: 'team', Value: 'x' },
      ],
    ],
    [POOL, { UserPoolTags: { own: '1' } }, 'UserPoolTags', { own: '1', team: 'x' }],
    [
      GROUP,
      { Tags: [{ Key: 'own', Value: '1', PropagateAtLaunch: 'false' }] },
      'Tags',
      [
        { Key: 'own', Value: '1', PropagateAtLaunch: false },
        { Key: 'team', Value: 'x', PropagateAtLaunch: true },
      ],
    ],
  ])("%s gets the stack's tags in its own form", async (type, properties, property, tags) => {
    const resource = world.resource(type, properties);
    resource.made = await finish((at) => step(resource, at, { tags: { own: 'stack', team: 'x' } }));
    expect(world.stored(resource)[property]).toEqual(tags);
  });
});

describe('what is learnt', () => {
  test('a drawn name is the identifier, and dotted attributes are flat', async () => {
    const { made, name } = await world.resource(DATABASE).create();
    expect(made.physicalId).toBe(name);
    expect(made.attributes).toMatchObject({ 'Endpoint.Address': 'db.example.com', 'Endpoint.Port': '5432' });
    expect(inputsOf(world.fake.cloudControl, GetResourceCommand)).toHaveLength(1);
  });

  test('a bucket with a name prefix is given no drawn name', async () => {
    const { made } = await world.resource('AWS::S3::Bucket', { BucketNamePrefix: 'logs' }).create();
    expect(made.physicalId).toBe('logs-000000000000-us-east-1-an');
  });

  test('Ref is a part of the identifier, and a credential is marked wherever it is returned', async () => {
    const client = await world.resource(CLIENT, { UserPoolId: 'pool1' }).create();
    const secret = { attributes: { ClientId: 'client1', ClientSecret: 'hush' }, secretAttributes: ['ClientSecret'] };
    expect(client.made).toEqual({ physicalId: 'pool1|client1', ref: 'client1', ...secret });
    expect(await client.read()).toEqual({ properties: { UserPoolId: 'pool1', ClientName: client.name }, ...secret });
  });

  test('what EC2 has not assigned stays absent', async () => {
    expect((await world.resource(INSTANCE).create()).made.attributes).toEqual({
      InstanceId: 'i-1',
      PrivateIp: '10.0.0.5',
    });
  });

  test('a type that our spec lacks has the attributes that its schema names', async () => {
    const { made } = await world.resource(WIDGET).create();
    expect(made.attributes).toEqual({ Id: made.physicalId });
  });

  test('a failed read does not fail a finished create', async () => {
    world.fake.cloudControl.on(GetResourceCommand).rejects(refusal('AccessDeniedException'));
    const { made } = await world.resource(CLIENT, { UserPoolId: 'pool1' }).create();
    expect(made).toMatchObject({ ref: 'client1', attributes: { ClientId: 'client1' } });
  });

  test('a chosen name is found, with its tags', async () => {
    const Tags = [{ Key: 'a', Value: 'b', PropagateAtLaunch: true }];
    const group = world.resource(GROUP, { AutoScalingGroupName: 'g', Tags });
    expect(await group.find()).toBeUndefined();
    await group.create();
    expect(await (await group.find())!.tags!()).toEqual({ a: 'b' });
  });
});

describe('waiting', () => {
  test('first polls are quick, and the checkpoint holds no property', async () => {
    const first = (await step(world.resource(WIDGET, { Password: 'hush' }))) as Pending;
    expect(first.delayMs).toBeLessThan(500);
    expect(first.checkpoint).toMatchObject({ requestToken: expect.stringMatching(/^request-/) });
    expect(JSON.stringify(first)).not.toContain('hush');
  });

  test('RetryAfter is honoured', async () => {
    world.fake.retryAfter = new Date(Date.now() + 3_600_000);
    expect(((await step(world.resource(WIDGET))) as Pending).delayMs).toBeGreaterThan(3_000_000);
  });

  test.each([1, 2, 3, 4, 5])('with the checkpoint of step %i lost, a retried create still makes one', async (lost) => {
    world.fake.failures.push({ code: 'Throttling' });
    const widget = world.resource(WIDGET, { Size: '1' });
    let steps = 0;
    const made = await finish((at) => step(widget, steps++ === lost ? undefined : at));
    expect([...world.fake.resources.keys()]).toEqual([`${WIDGET} ${made.physicalId}`]);
    expect([...world.fake.requests.keys()]).toEqual([widget.token, `${widget.token}-1`]);
  });

  test('a status that cannot be had for the moment is asked for again', async () => {
    const widget = world.resource(WIDGET);
    const { checkpoint } = (await step(widget)) as Pending;
    const unreadable = Object.assign(new Error('cut short'), { $metadata: { httpStatusCode: 503 } });
    const context = { ...widget.context, aws: { client: (): any => ({ send: () => Promise.reject(unreadable) }) } };
    const next = (await widget.provider.create(context, widget.request(undefined, checkpoint))) as Pending;
    expect(next.checkpoint).toEqual({ ...(checkpoint as object), polls: 2 });
  });
});

describe('failing', () => {
  test.each([
    { code: 'Throttling' },
    { code: 'InvalidRequest', message: NEW_ROLE, leaves: 'identifier' as const },
    { code: 'NetworkFailure', leaves: 'identifier' as const },
  ])('$code is tried again when nothing was made', async (failure) => {
    world.fake.failures.push(failure, failure);
    expect(world.stored(await world.resource(BUS, { Name: 'b' }).create())).toEqual({ Name: 'b' });
  });

  test("a refusal that lasts ends with the handler's words, which the engine does not take for throttling", async () => {
    world.fake.failures.push(...Array.from({ length: 50 }, () => ({ code: 'Throttling', message: 'Rate exceeded' })));
    const error = await failureOf(world.resource(WIDGET).create());
    expect(error.message).toBe('Cloud Control could not create it (Throttling): Rate exceeded.');
    expect([faultOf(error), world.fake.requests.size]).toEqual(['refused', 10]);
  });

  test.each([
    ['InvalidRequest', undefined, 'RESOURCE_FAILED', false],
    ['InvalidRequest', 'identifier', 'RESOURCE_FAILED', false],
    ['InvalidRequest', 'effect', 'RESOURCE_FAILED', true],
    ['Throttling', 'effect', 'RESOURCE_FAILED', true],
    ['NotStabilized', 'identifier', 'RESOURCE_FAILED', true],
    ['NotStabilized', undefined, 'OUTCOME_UNKNOWN', false],
    ['NetworkFailure', undefined, 'OUTCOME_UNKNOWN', false],
  ] as const)('%s that leaves %s is %s; to be cleaned up: %s', async (awsErrorCode, leaves, code, cleaned) => {
    world.fake.failures.push({ code: awsErrorCode, message: 'It went wrong', leaves });
    const bus = world.resource(BUS, { Name: 'b' });
    const error = await failureOf(bus.create());
    expect(toFailure(error, 'RESOURCE_FAILED')).toEqual({
      code,
      awsErrorCode,
      message: expect.stringContaining('It went wrong'),
      requestId: world.fake.requests.get(bus.token)!.event.RequestToken,
    });
    expect(error instanceof FailedAfterMaking && error.made.physicalId).toBe(cleaned && 'b');
    expect(world.fake.requests.size).toBe(1);
  });

  test.each([
    [BUS, { Name: 'b' }, undefined, 'NAME_TAKEN'],
    [BUS, { Name: 'b' }, 'AccessDenied', 'OUTCOME_UNKNOWN'],
    [MACHINE, { StateMachineName: 'm' }, undefined, 'NAME_TAKEN'],
    [MACHINE, { StateMachineName: 'm' }, 'AccessDenied', 'OUTCOME_UNKNOWN'],
  ])('a foreign %s %j is never claimed (%s gives %s)', async (type, properties, handlerCode, code) => {
    await world.resource(type, properties).create();
    if (handlerCode) world.fake.failures.push({ code: handlerCode, leaves: 'identifier' });
    expect(await failureOf(world.resource(type, properties).create())).toMatchObject({ name: 'CdkwaveError', code });
  });

  test("the operation's tag proves that a half-made resource with a chosen name is ours", async () => {
    world.fake.failures.push({ code: 'NotStabilized', leaves: 'effect' });
    const machine = world.resource(MACHINE, { StateMachineName: 'm' });
    const creating = finish((at) => step(machine, at, { tags: { [OPERATION_TAG]: machine.token } }));
    await expect(creating).rejects.toBeInstanceOf(FailedAfterMaking);
  });

  test.each(['RequestTokenNotFoundException', 'AccessDeniedException'])(
    'a poll that meets %s leaves the outcome unknown',
    async (name) => {
      world.fake.cloudControl.on(GetResourceRequestStatusCommand).rejects(refusal(name));
      await expect(world.resource(WIDGET).create()).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
    },
  );

  test('a repeat whose secret has changed makes no second resource', async () => {
    const widget = world.resource(WIDGET, { Password: 'old' });
    await step(widget);
    widget.properties = { Password: 'new' };
    await expect(widget.create()).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
    expect(world.fake.resources.size).toBe(1);
  });
});
