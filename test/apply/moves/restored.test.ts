import { thing } from '../../support/simulation';
import { Movers, moving, stack } from './support';

// A resource with a generated name moves from Old to New. Then Old's record is restored, and App is to take it from Old.

const KEY = 'cdkd/Old/us-east-1/state.json';
const Data = thing({ Value: 'data' });
const onward = [stack('Old', {}), stack('App', { Data })];

let sim: Movers;
let id: string;
beforeEach(async () => {
  sim = new Movers();
  await sim.deploy([stack('Old', { Data }), stack('New', {})]);
  const earlier = sim.record('Old');
  id = earlier.resources.Data.physicalId;
  await sim.deploy([stack('Old', {}), stack('New', { Data })], moving('Old.Data=New.Data'));
  sim.state.write(KEY, JSON.stringify(earlier));
});

async function failuresOfApp() {
  const { stacks } = await sim.deploy(onward, moving('Old.Data=App.Data'));
  return stacks.find((each) => each.stack === 'App')!.failures;
}
const refusal = (why: string) => [{ code: 'NOT_OWNED', message: expect.stringContaining(why) }];

test('the move is refused, and neither stack can delete the resource', async () => {
  expect(await failuresOfApp()).toMatchObject(refusal('it now belongs to the stack New'));
  await sim.run('destroy', { name: 'App' });
  await sim.run('destroy', { name: 'Old' });
  expect([sim.cloud.things.has(id), await sim.ownersOf(id)]).toEqual([true, ['New.Data']]);
});

test('so it is if the stack that had it has deleted it', async () => {
  await sim.run('destroy', { name: 'New' });
  expect(await failuresOfApp()).toMatchObject(refusal('has been deleted since'));
});

test('it moves if that stack has only let go of it', async () => {
  await sim.run('orphan', { name: 'New' });
  expect([await failuresOfApp(), await sim.ownersOf(id)]).toEqual([[], ['App.Data']]);
});
