import { custom, Simulation } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const requests = () => sim.cloud.handler.requests.map(({ RequestType }) => RequestType);
const app = (more: object = {}) => ({ resources: { C: custom({ Name: 'c', ...more }) } });

describe('a custom resource whose earlier Create failed, and was not cleared away', () => {
  test.each(['silent', 'fail', 'fail-late'])('is sent that Delete before its next Create (%s)', async (OnCreate) => {
    await sim.deploy(app({ OnCreate }), { rollback: false });
    const { exitCode } = await sim.deploy(app());
    expect([exitCode, requests(), sim.cloud.things.has('c'), sim.journal()]).toEqual([
      0,
      ['Create', 'Delete', 'Create'],
      true,
      undefined,
    ]);
  });

  test('is made even if that Delete fails, and is never sent it again', async () => {
    await sim.deploy(app({ OnCreate: 'silent', OnDelete: 'fail' }), { rollback: false });
    const second = await sim.deploy(app());
    expect([second.exitCode, second.result.committed, requests()]).toEqual([2, true, ['Create', 'Delete', 'Create']]);

    const third = await sim.deploy(app());
    expect([third.result.leftovers, requests().length, sim.cloud.things.has('c'), sim.journal()]).toMatchObject([
      [{ reason: 'a state record may own it' }],
      3,
      true,
      undefined,
    ]);
  });
});
