import { getAtt } from '../apps';
import { application, bare, custom, logGroup, marked, Simulation, thing, workGroup } from '.';
import { runScrub } from './scrub';
import { versionId } from './secrets';

let sim: Simulation;
const values = () => sim.cloud.ours().map(({ properties }) => properties.Value);

beforeEach(() => {
  sim = new Simulation();
});

test.each<[string, (Value: string) => object]>([
  ['a custom resource', (Value) => custom({ Value })],
  ['a log group', (KmsKeyId) => logGroup({ KmsKeyId })],
  ['a work group', (Description) => workGroup({ Name: 'a', Description })],
  ['an application', (Description) => application({ Description })],
  ['a thing with a birthmark', (Value) => marked({ Name: 'a', Value })],
  ['a thing with no proof', (Value) => bare({ Name: 'a', Value })],
])('%s is made, changed and deleted, and the cloud knows by which stack', async (_, declare) => {
  const effects: string[] = [];
  sim.cloud.watch = ({ action, caller }) => effects.push(`${action} by ${caller?.stack}`);
  await sim.deploy({ resources: { A: declare('one') } });
  await sim.deploy({ resources: { A: declare('two') } });
  expect([values(), (await sim.run('drift')).exitCode]).toEqual([['two'], 0]);
  await sim.run('destroy');
  expect([values(), effects]).toEqual([[], ['make by App', 'change by App', 'drop by App']]);
});

test("a handler's data reaches its reader, and a new shape gets a new id", async () => {
  const app = (Shape: string) => ({ resources: { A: custom({ Shape }), B: thing({ Value: getAtt('A', 'Arn') }) } });
  await sim.deploy(app('round'));
  const first = sim.live('A')!.id;
  await sim.deploy(app('square'));
  expect([sim.cloud.things.has(first), sim.live('B')?.properties.Value]).toEqual([false, `arn:${sim.live('A')!.id}`]);
});

test('a secret is read by stage and by version', async () => {
  sim.cloud.secrets.set('db', 'first').set('db', 'second').set('db', 'third');
  const reader = (which: string) => thing({ Value: `{{resolve:secretsmanager:db:SecretString::${which}}}` });
  await sim.deploy({ resources: { A: reader(''), B: reader('AWSPREVIOUS'), C: reader(`:${versionId(0)}`) } });
  expect(['A', 'B', 'C'].map((id) => sim.live(id)?.properties.Value)).toEqual(['third', 'second', 'first']);
});

test("scrub rewrites a record, and purges the record's versions", async () => {
  sim.cloud.secrets.set('db', 'hunter2-correct-horse');
  await sim.deploy({ resources: { A: thing({ Value: '{{resolve:secretsmanager:db}}' }) } });
  sim.editRecord((record) => (record.resources.A.properties.Value = 'hunter2-correct-horse'));
  await runScrub(sim, [], { purgeHistory: true });
  expect(sim.state.versions().filter(({ body }) => body.includes('hunter2'))).toEqual([]);
});
