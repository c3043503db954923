import type { Fault } from '../support/simulation';
import { takingTurns } from '../support/simulation/crash-points';
import { recordsIn } from '../support/simulation/promises';
import { app, deployed, problems, type World } from './support';

/** The calls of an export that meets no fault. Reads repeat the faults of the write before them, so most are left out. */
async function crashPoints() {
  const world = await deployed();
  const from = world.calls.length;
  await world.export();
  const calls = world.calls.slice(from).map(({ name, task }, place) => ({ name, task, place }));
  const isRead = (name: string) => /^(get|list|describe|aws (Get|List|Describe|Head))/.test(name);
  return calls.filter(({ name, task }) => task === 'wave' && (process.env.EVERY_CRASH_POINT || !isRead(name)));
}

async function interrupted(place: number, fault: Fault) {
  const world = await deployed();
  const existing = world.existing();
  const from = world.calls.length;
  world.faultAt = () => world.calls.length - 1 - from === place && fault;
  const ending = await world.export();
  world.faultAt = () => undefined;
  await world.quiesce();
  return { world, ending, existing };
}

function expectUntouched(world: World, existing: string[]) {
  expect(world.existing()).toEqual(existing);
  expect(world.cfn.acts.filter((act) => act.startsWith('delete'))).toEqual([]);
  expect(world.cloud.handler.requests.map(({ RequestType }) => RequestType)).toEqual(['Create']);
}

function expectExported(world: World, existing: string[]) {
  expectUntouched(world, existing);
  expect([world.cfn.held().sort(), recordsIn(world), world.journal()]).toEqual([existing, [], undefined]);
  expect(world.cfn.acts).toEqual(['create App-Child/Rule', 'create App/Access', 'create App/Seed']);
  expect(world.cfn.stacks.get('App')!.template.Resources.Table).toEqual(app.resources.Table);
}

const RETRIED: Fault[] = [{ die: 'before' }, { die: 'after' }, { answer: 'lost' }, { duplicate: true, stallMs: 2000 }];

test.each(RETRIED)('an export finishes by itself after %j at any call', async (fault) => {
  for (const { name, place } of takingTurns(await crashPoints(), RETRIED.length)) {
    const { world, ending, existing } = await interrupted(place, fault);
    expect({ name, place, problems: problems(ending) }).toEqual({ name, place, problems: [] });
    expectExported(world, existing);
  }
});

describe('after its execution was stopped at any call', () => {
  const STOP: Fault = { die: 'after', abort: true };

  test('a deploy doubles nothing, and the export can be run again', async () => {
    for (const { name, place } of takingTurns(await crashPoints(), 2)) {
      const { world, existing } = await interrupted(place, STOP);
      await world.deploy(app);
      expect({ name, place, problems: problems(await world.export()) }).toEqual({ name, place, problems: [] });
      expectExported(world, existing);
    }
  });

  test('a destroy deletes nothing that CloudFormation has', async () => {
    for (const { name, place } of takingTurns(await crashPoints(), 4)) {
      const { world } = await interrupted(place, STOP);
      await world.pass(1000);
      const held = world.cfn.held();
      await world.run('destroy');
      expect({ name, place, held: world.cfn.held() }).toEqual({ name, place, held });
    }
  });

  test('an import takes back what the export had begun with', async () => {
    let takenBack = 0;
    for (const { name, place } of takingTurns(await crashPoints(), 2)) {
      const { world, existing } = await interrupted(place, STOP);
      // This settles the stopped run, which shows how far it came.
      if ((await world.deploy(app)).result.failures[0]?.code !== 'EXPORT_UNFINISHED') continue;
      const endings = [await world.run('import', app, { migrateFromCloudformation: true }), await world.deploy(app)];
      expect({ name, place, problems: endings.flatMap(problems) }).toEqual({ name, place, problems: [] });
      expect([world.cfn.stacks.size, recordsIn(world).length]).toEqual([0, 2]);
      expectUntouched(world, existing);
      takenBack++;
    }
    expect(takenBack).toBeGreaterThan(process.env.EVERY_CRASH_POINT ? 4 : 0);
  });
});
