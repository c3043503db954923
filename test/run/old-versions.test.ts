import type { ObjectVersion } from '../../lambdas/store/objects';
import { ref } from '../support/apps';
import { Simulation, thing } from '../support/simulation';
import { direct } from '../support/simulation/bucket';
import { refusal } from '../support/simulation/cloud';

const FOLDER = 'cdkd/App/us-east-1/';

let sim: Simulation;
/** Oldest first. */
let versions: Omit<ObjectVersion, 'isLatest'>[];
let forbidden: boolean;

// Gives the state bucket versions and delete markers. As in S3, deleting the current version brings back the one before.
beforeEach(() => {
  [sim, versions, forbidden] = [new Simulation(), [], false];
  const plain = sim.state.over.bind(sim.state);
  const bodies = new Map<string, string>();
  const add = (key: string, body?: string) => {
    const id = `${bodies.size}`;
    bodies.set(id, body ?? '');
    versions.push({ key, id, isMarker: body === undefined, modified: sim.clock.now() });
  };
  const latest = (key: string) => versions.findLast((each) => each.key === key);
  const remove = ({ key, id }: ObjectVersion) => {
    versions = versions.filter((each) => each.id !== id);
    const current = latest(key);
    if (current && !current.isMarker) sim.state.write(key, bodies.get(current.id)!);
    else sim.state.objects.delete(key);
  };
  sim.state.over = (wire = direct) => {
    const objects = plain((name, effect) =>
      wire(name, () => {
        const result = effect();
        const [verb, key = ''] = name.split(' ');
        if (verb === 'put' || verb === 'delete') add(key, sim.state.objects.get(key)?.body);
        return result;
      }),
    );
    const list = (prefix: string) =>
      wire(`list versions ${prefix}`, () => {
        if (forbidden) throw refusal('AccessDenied', 'Access Denied', 403);
        const under = versions.filter(({ key }) => key.startsWith(prefix)).reverse();
        return under.map((each) => ({ ...each, isLatest: each === latest(each.key) }));
      });
    return { ...objects, versions: { list, delete: (gone) => wire('delete versions', () => gone.forEach(remove)) } };
  };
});

const count = (part: string) => versions.filter(({ key }) => key.includes(part)).length;
const app = (Value: string) => ({
  resources: { A: thing({ Value }) },
  template: { Outputs: { O: { Value, Export: { Name: 'o' } } } },
});
const paged = {
  resources: {
    A: thing({ Value: 'x'.repeat(20_000) }),
    B: thing({ Needs: [ref('A')] }),
    C: thing({ Needs: [ref('B')] }),
  },
};

test('only the versions of the record and the templates grow with the number of deploys', async () => {
  const others = () => versions.length - count('state.json') - count('/templates/');
  for (let turn = 0; turn < 24; turn++) await sim.deploy(app(`${turn}`));
  const before = others();
  for (let turn = 24; turn < 30; turn++) expect((await sim.deploy(app(`${turn}`))).exitCode).toBe(0);
  expect([others(), count('state.json'), count('/templates/')]).toEqual([before, 30, 30]);
  expect([count('exports.json'), count('rollback-journal.json')]).toEqual([11, 11]);
  expect([sim.journal(), sim.state.json(`${FOLDER}deployments/index.json`).runs.length]).toEqual([undefined, 20]);
});

test('the pages that a crash left behind go', async () => {
  sim.faultAt = ({ name }) => name.startsWith(`delete ${FOLDER}journal/`) && { die: 'before' };
  await sim.deploy(paged);
  expect(sim.calls.some(({ name }) => name.startsWith(`delete ${FOLDER}journal/`))).toBe(true);
  expect([count('/journal/'), [...sim.state.objects.keys()].filter((key) => key.includes('/journal/'))]).toEqual([
    0,
    [],
  ]);
});

test('a page that is missing from an open journal can still be restored after a run has failed on it', async () => {
  sim.faultAt = ({ name }) => name === 'aws Make' && sim.cloud.makes.length === 2 && { die: 'before', abort: true };
  await sim.deploy(paged);
  sim.faultAt = () => undefined;
  const page = `${FOLDER}journal/${sim.journal().cdkwave.pages[0]}.json`;
  await sim.state.over().delete(page);
  expect([(await sim.deploy(paged)).result.failures[0]?.code, count(page)]).toEqual(['STATE_DAMAGED', 2]);
});

test('a bucket that forbids it keeps its versions, and the run succeeds', async () => {
  forbidden = true;
  expect([(await sim.deploy(paged)).exitCode, count('/journal/') > 0]).toEqual([0, true]);
});
