import { runKeys } from '../../lambdas/contract/keys';
import { ref } from '../support/apps';
import { child, thing } from '../support/simulation';
import { after, exported, importOf } from '../turn/support';
import { app, REF, SECRET, World } from './support';

let world: World;
beforeEach(() => void (world = new World()));
afterEach(() => world.checkDiscretion());

const { A } = app().resources;
const swept = async () => (await world.sweep()).statuses;

test('an export that a postponed clean-up keeps is no leftover, and is still searched', async () => {
  const reader = (resources: object) => ({ name: 'Reader', resources, dependencies: [0] });
  const exporting = app({ Value: REF }, { Outputs: { Out: exported('plain', 'shared') } });
  await world.deploy([exporting, reader({ B: thing({ Value: importOf('shared') }) })]);
  await world.deploy([app(), reader({ B: thing({ Value: 'own' }), Bad: thing({ Refuse: 'Make' }) })]);
  expect([world.record().cdkwave.droppedExports, await swept()]).toEqual([
    ['shared'],
    { App: 'clean', Reader: 'clean' },
  ]);
  world.editRecord(({ outputs }) => (outputs.shared = SECRET));
  expect([(await swept()).App, world.holders()]).toEqual(['scrubbed', []]);
});

test('a stack is clean when its destroy failed after its nested stack had gone', async () => {
  await world.deploy({ resources: { A, Child: child({}, after('A')) }, nested: { Child: { Resources: { A } } } });
  world.cloud.undeletable.add(world.record().resources.A.physicalId);
  await world.run('destroy');
  expect([world.record('App~Child'), await swept()]).toEqual([undefined, { App: 'clean' }]);
});

test.each([
  ['String', 'clean'],
  ['SecureString', 'not-fully-examined'],
])('a stack that read a %s parameter, which has since been deleted, is %s', async (Type, status) => {
  world.parameters.set('setting', { Type, values: ['some-value'] });
  await world.deploy(app({ Value: '{{resolve:ssm:setting}}' }));
  world.parameters.delete('setting');
  expect(await swept()).toEqual({ App: status });
});

test("a template may take apart a zone's name, and pick one of the stack's topics", async () => {
  const AvailabilityZones = [{ ZoneName: 'us-east-1a', State: 'available', ZoneType: 'availability-zone' }];
  world.cloud.sdk.DescribeAvailabilityZonesCommand = () => ({ AvailabilityZones });
  world.cloud.sdk.DescribeSubnetsCommand = () => ({ Subnets: [] });
  const first = (list: object) => ({ 'Fn::Select': [0, list] });
  const Value = { 'Fn::Select': [2, { 'Fn::Split': ['-', first({ 'Fn::GetAZs': '' })] }] };
  const { runId, ending } = world.start('deploy', app({ Value, Extra: first(ref('AWS::NotificationARNs')) }));
  const key = runKeys.upload(runId, 0);
  const notificationArns = ['arn:aws:sns:us-east-1:111111111111:events'];
  world.runs.write(key, JSON.stringify({ ...world.runs.json(key), notificationArns }));
  await world.clock.until(ending);
  expect([world.live('A')?.properties.Value, await swept()]).toEqual(['1a', { App: 'clean' }]);
});
