import fc from 'fast-check';
import { ref } from '../support/apps';
import {
  blind,
  child,
  type Ending,
  type Fault,
  policy,
  type SimulatedStack,
  Simulation,
  strict,
  tagged,
  thing,
  tokened,
} from '../support/simulation';
import { expectNothingLost, recordsIn } from '../support/simulation/promises';

const SCHEDULES = Number(process.env.SCHEDULES ?? 60);
const SEED = Number(process.env.SEED ?? 20270101);

const often = <T>(usual: T, ...rare: T[]) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 6 }, { arbitrary: fc.constantFrom(...rare), weight: 1 });

const row = fc.record({
  present: often(true, false),
  Shape: often('round', 'square', 'flat'),
  Value: fc.constantFrom('a', 'b'),
  Extra: fc.constantFrom(undefined, 'x', 'y'),
  Refuse: fc.oneof({ arbitrary: fc.constant(undefined), weight: 20 }, fc.constantFrom('Make', 'Configure')),
  ReadyAfterSeconds: often<number | undefined>(undefined, 2, 40),
  needs: fc.uniqueArray(fc.nat(6), { maxLength: 2 }),
  name: often<string | undefined>(undefined, 'chosen', 'chosen', 'chosen', 'foreign'),
  DeletionPolicy: often<string | undefined>(undefined, 'Retain', 'RetainExceptOnCreate'),
  policy: often<string | undefined>(undefined, 'P', 'Q'),
});
type Row = typeof row extends fc.Arbitrary<infer T> ? T : never;

const KINDS = [thing, strict, tagged, tokened, thing, blind, strict];

/** Each resource may need those before it. The last few may sit in a nested stack. */
function stackFrom(rows: Row[], nest: boolean): SimulatedStack {
  const [top, inside]: Record<string, object>[] = [{}, {}];
  rows.forEach(({ present, needs, name, DeletionPolicy, policy: sid, ...properties }, index) => {
    const home = nest && index > 3 ? inside : top;
    if (!present) return;
    const kind = KINDS[index];
    const Needs = needs.filter((other) => `R${other}` in home).map((other) => ref(`R${other}`));
    const Name =
      [thing, strict].includes(kind) && name
        ? name === 'foreign'
          ? name
          : `${name}-${index}-${properties.Shape}`
        : undefined;
    // What is retained would keep what it needs from being deleted, which is another story.
    home[`R${index}`] = kind(
      { ...properties, Needs, Name },
      { DeletionPolicy: Needs.length === 0 ? DeletionPolicy : undefined },
    );
    if (sid) home[`${sid}${index}`] = policy([ref(`R${index}`)], sid);
  });
  const nested = Object.keys(inside).length > 0;
  return {
    resources: { Anchor: thing(), ...top, ...(nested && { Child: child() }) },
    nested: nested ? { Child: { Resources: inside } } : {},
  };
}

const fault = fc.constantFrom<Fault>(
  { die: 'before' },
  { die: 'after' },
  { answer: 'lost' },
  { answer: 'throttled' },
  { die: 'after', abort: true },
  // Two waves alive at once: one that goes on at full speed, and ones that wake up soon or much later.
  { duplicate: true },
  { duplicate: true, stallMs: 1500 },
  { duplicate: true, stallMs: 90_000 },
  { abort: true },
  { abort: true, stallMs: 50_000 },
);

const step = fc.record({
  command: often<'deploy' | 'rollback' | 'destroy'>('deploy', 'rollback', 'rollback', 'destroy'),
  rows: fc.array(row, { minLength: 3, maxLength: KINDS.length }),
  nest: fc.boolean(),
  rollback: often(true, false),
  cancelAt: often<number | undefined>(undefined, 12, 22, 30),
  faults: fc.array(fc.tuple(fc.integer({ min: 8, max: 70 }), fault), { maxLength: 3 }),
});

test(`no schedule of templates and faults loses, doubles or touches anything (${SCHEDULES} of them)`, () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(step, { minLength: 1, maxLength: 4 }),
      fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 5, maxLength: 11 }),
      async (steps, latencies) => {
        const sim = new Simulation();
        const foreign = sim.cloud.addForeign('foreign');
        let tick = 0;
        sim.latencyMs = () => latencies[tick++ % latencies.length];
        const endings: Ending[] = [];
        for (const { command, rows, nest, rollback, cancelAt, faults } of steps) {
          const [start, byCall] = [sim.calls.length, new Map(faults)];
          sim.faultAt = ({ runId }) => {
            if (sim.calls.length - start === cancelAt) sim.cancel(runId);
            return byCall.get(sim.calls.length - start);
          };
          endings.push(await sim.run(command, stackFrom(rows, nest), { rollback }));
          if (
            !sim.journal()?.cdkwave.entries.some(({ type }: any) => type === 'opened') &&
            !sim.journal()?.cdkwave.pages.length
          ) {
            expectNothingLost(sim, endings);
          }
        }
        sim.faultAt = () => undefined;

        endings.push(await sim.deploy({ resources: { Anchor: thing() } }));
        await sim.quiesce();
        expect(endings.at(-1)?.result.failures).toEqual([]);
        expectNothingLost(sim, endings);
        endings.push(await sim.run('destroy'));
        expectNothingLost(sim, endings);
        expect(endings.at(-1)?.exitCode === 0 ? recordsIn(sim) : []).toEqual([]);
        expect(sim.cloud.things.get('foreign')).toEqual(foreign);
        expect(sim.cloud.policies.has('foreign')).toBe(false);
        expect(sim.crashes.filter((error: any) => !['Conflict', 'Fenced'].includes(error.name))).toEqual([]);
      },
    ),
    { seed: SEED, numRuns: SCHEDULES, endOnFailure: !process.env.SHRINK },
  ));
