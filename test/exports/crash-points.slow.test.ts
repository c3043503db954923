import type { Fault, SimulatedStack } from '../support/simulation';
import { detached, emptied, failing, producer, reader, said, Watched } from './support';

const after = (stack: SimulatedStack) => ({ ...stack, dependencies: [0] });

/** The run that meets the fault, the whole app that it belongs to, and a run that has failed before it. */
const scenarios: [string, { run: SimulatedStack[]; app?: SimulatedStack[]; failed?: SimulatedStack[] }][] = [
  ['an export is dropped', { run: [emptied(), after(detached())] }],
  ['a value changes', { run: [producer('square'), reader()] }],
  ['a name moves', { run: [emptied(), producer('square', 'Heir'), reader()] }],
  [
    'the reader alone finishes the job',
    { failed: [emptied(), failing(detached())], run: [detached()], app: [emptied(), detached()] },
  ],
];
const faults: Fault[] = [
  { die: 'before' },
  { die: 'after' },
  { duplicate: true, stallMs: 1200 },
  { die: 'before', abort: true },
  { die: 'after', abort: true },
];

describe.each(scenarios)('when %s', (_, { run, app = run, failed }) => {
  async function runWith(at: number, fault?: Fault) {
    const sim = new Watched();
    await sim.deploy([producer(), reader()]);
    const old = sim.idOf();
    if (failed) await sim.deploy(failed);
    const before = sim.calls.length;
    sim.faultAt = () => sim.calls.length - before === at + 1 && fault;
    const ending = await sim.deploy(run);
    sim.faultAt = () => undefined;
    await sim.quiesce();
    return { sim, old, ending, calls: sim.calls.slice(before) };
  }

  test('a fault at any call deletes nothing in use, and leaves nothing that the next deploy does not finish', async () => {
    const { calls } = await runWith(0);
    const all = [...calls.entries()].flatMap(([at, call]) => faults.map((fault) => ({ at, call, fault })));
    // Every fault at every call takes minutes, so CI tries a spread of those at calls that change something.
    const changing = all.filter(({ call }) => /^(put|delete) cdkd|^aws (Make|Set|Drop)/.test(call.name));
    const isLastStep = ({ call, fault }: (typeof all)[number]) =>
      fault === faults[0] && /^delete .*rollback-journal/.test(call.name);
    const spread = changing.filter((each, place) => place % 23 === 0 || isLastStep(each));
    const chosen = process.env.EVERY_CRASH_POINT ? all : spread;
    expect(chosen.length).toBeGreaterThan(faults.length);
    for (const { at, call, fault } of chosen) {
      const { sim, old, ending } = await runWith(at, fault);
      const last = fault.abort ? await sim.deploy(app) : ending;
      const where = `${JSON.stringify(fault)} at call ${at}, "${call.name}" in ${call.task}`;
      const recorded = app.flatMap(({ name }) => Object.keys(sim.record(name).resources));
      expect([where, said(last), sim.deletedInUse, sim.has(old), sim.keeping(), sim.cloud.ours().length]).toEqual([
        where,
        'succeeded',
        [],
        false,
        [],
        recorded.length,
      ]);
    }
  }, 3_000_000);
});
