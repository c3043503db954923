import type { Provider } from '../../lambdas/providers/provider';
import { Providers } from '../../lambdas/providers/registry';
import { Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));
afterEach(() => jest.restoreAllMocks());

function extendProviders(more: (provider: Provider) => Partial<Provider>) {
  const { get } = Providers.prototype as any;
  jest.spyOn(Providers.prototype, 'get').mockImplementation(function (this: Providers, ...args) {
    const provider = get.apply(this, args);
    return { ...provider, ...more(provider) };
  });
}

test('a provider is told whether it is rolling back', async () => {
  await sim.deploy({ resources: { A: thing({ Value: 'one' }) } });
  const seen: unknown[] = [];
  extendProviders((provider) => ({
    update(context, request: any) {
      seen.push([request.properties.Value, context.rollingBack === true]);
      return provider.update(context, request);
    },
  }));
  await sim.deploy({ resources: { A: thing({ Value: 'two' }), Bad: thing({ Refuse: 'Make' }, { DependsOn: ['A'] }) } });
  expect(seen).toEqual([
    ['two', false],
    ['one', true],
  ]);
});

describe('a wait in a run that has stopped', () => {
  const slow = { A: thing({ Name: 'a', ReadyAfterSeconds: 600 }) };
  const cancelOnCreate = () => void (sim.faultAt = ({ name, runId }) => name === 'aws Make' && sim.cancel(runId));

  test.each([
    ['is given up if the provider agrees', async () => true, 'RESOURCE_FAILED'],
    ['runs out if the provider declines', async () => false, 'RESOURCE_SUCCEEDED'],
    ['runs out by default', undefined, 'RESOURCE_SUCCEEDED'],
  ])('%s, and the resource is rolled back', async (_title, abort, ending) => {
    extendProviders(() => ({ abort }));
    cancelOnCreate();
    const { result, events } = await sim.deploy({ resources: slow });
    expect(events.map(({ eventType }) => eventType).filter((type) => type.startsWith('RESOURCE_'))).toEqual([
      'RESOURCE_STARTED',
      ending,
    ]);
    expect([result.failures[0].code, result.rollback, result.leftovers]).toEqual(['RUN_CANCELLED', 'completed', []]);
    expect(sim.cloud.changes.map(({ call }) => call)).toEqual(['Make A', 'Drop a']);
  });

  test('is given up after a failure too, and with --no-rollback a later rollback still finds the resource', async () => {
    extendProviders(() => ({ abort: async () => true }));
    const { result } = await sim.deploy(
      { resources: { ...slow, Bad: thing({ Refuse: 'Make' }) } },
      { rollback: false },
    );
    expect([result.failures.map(({ path }) => path), result.rollback]).toEqual([['Bad', 'A'], 'kept']);
    await sim.run('rollback');
    expect(sim.cloud.ours()).toEqual([]);
  });

  test('an update that is given up is reverted', async () => {
    await sim.deploy({ resources: { A: thing({ Value: 'one' }) } });
    extendProviders((provider) => ({
      abort: async (_context, { checkpoint }) => checkpoint === 'sent',
      async update(context, request) {
        const step = await provider.update(context, request);
        return context.rollingBack ? step : { status: 'pending', reason: 'slow', delayMs: 1000, checkpoint: 'sent' };
      },
    }));
    const { result } = await sim.deploy({ resources: { A: thing({ Value: 'two' }), Bad: thing({ Refuse: 'Make' }) } });
    expect([result.failures[1].code, result.rollback]).toEqual(['RUN_CANCELLED', 'completed']);
    expect(sim.live('A')?.properties.Value).toBe('one');
  });
});

test('a provider is not asked to give up a wait in a run that is going well', async () => {
  extendProviders(() => ({ abort: async () => true }));
  expect((await sim.deploy({ resources: { A: thing({ ReadyAfterSeconds: 60 }) } })).exitCode).toBe(0);
});
