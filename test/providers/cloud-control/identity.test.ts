import { OPERATION_TAG } from '../../../lambdas/providers/provider';
import { type Driven, finish } from '../../support/provider';
import { DATABASE, SCHEDULES, TEAM, useFake } from './types';

const world = useFake();
const identify = (thing: Driven) => thing.provider.identify!(thing.context, thing.request());

test("a birthmark and the operation's tag outlast every change of tags, and a successor has neither", async () => {
  const thing = world.resource(SCHEDULES, { Name: 'jobs', Tags: [{ Key: 'goes', Value: '1' }] });
  const request = { ...thing.request(), tags: { [OPERATION_TAG]: 'ours' } };
  thing.made = await finish((checkpoint) => thing.provider.create(thing.context, { ...request, checkpoint }));
  const { birthmark } = thing.made;
  await thing.update({ Name: 'jobs', Tags: [{ Key: 'comes', Value: '1' }] });
  await thing.update({ Name: 'jobs' });
  const answers = [thing.made, await thing.find(), await thing.read(), await identify(thing)];
  expect(birthmark).toBeDefined();
  expect(answers.map((each) => each!.birthmark)).toEqual(Array(4).fill(birthmark));
  expect(await (await identify(thing))!.tags!()).toEqual({ [OPERATION_TAG]: 'ours' });

  await thing.delete();
  expect(await identify(thing)).toBeUndefined();
  await world.resource(SCHEDULES, { Name: 'jobs' }).create();
  const successor = (await identify(thing))!;
  expect([successor.birthmark === birthmark, await successor.tags!()]).toEqual([false, {}]);
});

test("a type whose schema in this region has no tags is not said to lack the operation's", async () => {
  const thing = await world.resource(DATABASE, { DBInstanceIdentifier: 'db' }).create();
  expect(await identify(thing)).toEqual({ birthmark: undefined, tags: undefined });
});

test("a change to a group's policies leaves those that others attached", async () => {
  const thing = await world.resource(TEAM, { Policies: [{ PolicyName: 'old' }], ManagedPolicyArns: ['old'] }).create();
  world.stored(thing).Policies.push({ PolicyName: 'theirs' });
  world.stored(thing).ManagedPolicyArns.push('theirs');
  await thing.update({ Policies: [{ PolicyName: 'new' }] });
  expect(world.stored(thing)).toMatchObject({
    Policies: [{ PolicyName: 'new' }, { PolicyName: 'theirs' }],
    ManagedPolicyArns: ['theirs'],
  });
});
