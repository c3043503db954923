import { getAtt } from '../support/apps';
import { Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const repeated = (count: number, a: unknown) => ({ 'Fn::Sub': ['${a}'.repeat(count), { a }] });
const readers = (count: number, Value: unknown) =>
  Object.fromEntries(Array.from({ length: count }, (_, place) => [`R${place}`, thing({ Value })]));
const TOO_LARGE = expect.stringContaining('may add 4 MB');

test('Attributes that the plan knows may not multiply past the limit', async () => {
  const resources = { A: thing({ Value: 'x'.repeat(10_000) }), ...readers(30, repeated(100, getAtt('A', 'Value'))) };
  const [failure] = (await sim.deploy({ resources })).result.failures;
  expect([failure?.code, failure?.problems?.[0]?.message, sim.cloud.changes]).toEqual([
    'TEMPLATE_INVALID',
    TOO_LARGE,
    [],
  ]);
});

test('SSM values may not either', async () => {
  sim.cloud.sdk.GetParameterCommand = () => ({ Parameter: { Type: 'String', Value: 'x'.repeat(8000) } });
  const { result } = await sim.deploy({ resources: readers(1, repeated(100_000, '{{resolve:ssm:p}}')) });
  expect(result.failures).toMatchObject([{ code: 'TEMPLATE_INVALID', problems: [{ message: TOO_LARGE }] }]);
});

test('Attributes that only the deploy knows fail it at the limit, and it rolls back', async () => {
  const resources = { A: thing({ Extra: 'x'.repeat(30_000) }), ...readers(30, repeated(100, getAtt('A', 'Notes'))) };
  const { result } = await sim.deploy({ resources });
  expect([result.failures[0], result.rollback, sim.cloud.ours()]).toMatchObject([
    { code: 'TEMPLATE_INVALID', message: TOO_LARGE },
    'completed',
    [],
  ]);
});
