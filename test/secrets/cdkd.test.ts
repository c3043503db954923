import { withheld } from '../../lambdas/secrets/withheld';
import { getAtt } from '../support/apps';
import { Simulation, thing } from '../support/simulation';
import { NAMED } from '../support/simulation/cloud';
import { writtenWith } from './gadgets';

const REFERENCE = '{{resolve:secretsmanager:db}}';
const UNKNOWN = '{{resolve:unknown}}';
/** Too common a word for a search by value, so only its position can give it away. */
const WORD = 'canary';

let sim: Simulation;
beforeEach(() => {
  sim = new Simulation();
  sim.cloud.secrets.set('db', 'rotated');
});

function plant(properties: object, outputs: object = {}, rest: object = {}) {
  sim.cloud.addForeign('a');
  const resources = { A: { physicalId: 'a', resourceType: NAMED, properties: { Name: 'a', ...properties }, ...rest } };
  const record = { version: 9, stackName: 'App', region: 'us-east-1', resources, outputs };
  sim.state.write('cdkd/App/us-east-1/state.json', JSON.stringify(record));
  sim.state.written.length = 0;
}

const app = (properties: object, Outputs?: object, more?: object) => ({
  resources: { A: thing({ Name: 'a', ...properties }), ...more },
  template: { Outputs },
});
const NEW = { B: thing() };
const exported = (Value: unknown) => ({ Value, Export: { Name: 'shared' } });

test.each<[string, object, object, object]>([
  ['a property that is now a reference', { Value: WORD }, {}, app({ Value: REFERENCE })],
  ['a property that is removed', { Value: WORD }, {}, app({})],
  ['a property that is not known yet', { Value: WORD }, {}, app({ Value: getAtt('B', 'Arn') }, {}, NEW)],
  ['an item of a list', { Needs: [REFERENCE, WORD] }, {}, app({ Needs: [REFERENCE] })],
  [
    'a text that also has a reference',
    { Value: `${REFERENCE} ${WORD}` },
    {},
    app({ Value: `${REFERENCE} ${REFERENCE}` }),
  ],
  ['a changed property of a stack with secrets', { Value: WORD }, {}, app({ Value: 'x', Extra: REFERENCE })],
])('a diff withholds what cdkd recorded for %s', async (_, properties, outputs, next) => {
  plant(properties, outputs);
  const { exitCode, result } = await sim.run('diff', next);
  expect([exitCode, JSON.stringify(result.changes), writtenWith(sim, WORD)]).toEqual([
    0,
    expect.stringContaining('***'),
    [],
  ]);
});

test.each<[string, object, object]>([
  ['is now a reference', { O: WORD }, app({}, { O: { Value: REFERENCE } })],
  ['is removed', { O: WORD }, app({})],
  ['is not known yet', { O: WORD }, app({}, { O: { Value: getAtt('B', 'Arn') } }, NEW)],
  ['is exported', { O: WORD, shared: WORD }, app({}, { O: exported(REFERENCE) })],
])('a diff and a dry run withhold an output of cdkd that %s', async (_, outputs, next) => {
  plant({}, outputs);
  const reader = { name: 'Reader', resources: { R: thing({ Value: 'x' }) }, dependencies: [0] };
  const { stacks } = await sim.run('diff', [next, reader]);
  await sim.deploy(next, { dryRun: true });
  expect([stacks[0]?.changes?.outputs[0]?.before, stacks[0]?.outputs.O, writtenWith(sim, WORD)]).toEqual([
    '***',
    '***',
    [],
  ]);
});

test('a diff still shows the plain values of a stack that has no secrets', async () => {
  plant({ Value: 'one' }, { Same: 'same', Arn: 'arn:aws:s3:::gone' });
  const { result } = await sim.run('diff', app({ Value: 'two' }, { Same: { Value: 'same' } }));
  expect([result.changes?.resources[0]?.properties, result.outputs]).toEqual([
    [{ name: 'Value', before: 'one', after: 'two' }],
    { Same: 'same', Arn: 'arn:aws:s3:::gone' },
  ]);
});

test("a deploy that fails copies none of cdkd's plaintext, and its rollback still restores it", async () => {
  const old = 'old-canary-1';
  plant({ Value: old }, {}, { attributes: { Copy: `copy of ${old}` } });
  const Bad = thing({ Refuse: 'Make', Value: getAtt('A', 'Copy') });
  const { result } = await sim.deploy(app({ Value: REFERENCE }, {}, { Bad }));
  expect([result.rollback, sim.live('A')?.properties.Value, writtenWith(sim, WORD)]).toEqual(['completed', old, []]);
});

test.each<[any, any, any]>([
  [
    { A: 'x', B: 'y' },
    { A: REFERENCE, B: 'z' },
    { A: '***', B: 'y' },
  ],
  [{ Port: 1234 }, { Port: REFERENCE }, { Port: '***' }],
  [{ Effect: 'Deny', Resource: '*', Id: 'x' }, undefined, { Effect: 'Deny', Resource: '*', Id: '***' }],
  [[{ Name: 'a', Value: 'x' }], [{ Name: 'a', Value: UNKNOWN }], [{ Name: 'a', Value: '***' }]],
  [{ A: 'x' }, `{"A":"${REFERENCE}"}`, { A: '***' }],
])('%j, where the template has %j, is shown as %j', (recorded, wanted, shown) => {
  expect(withheld(recorded, wanted, 'unexplained')).toEqual(shown);
});
