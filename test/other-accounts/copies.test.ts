import { thing } from '../support/simulation';
import { complaints, HOME, Organization, PROD } from './support';

test.each([
  [HOME, PROD, 'destroy'],
  [PROD, HOME, 'deploy'],
] as const)(
  'a record of account %s that was copied to the same stack in %s refuses a %s',
  async (from, to, command) => {
    const sim = new Organization();
    const resources = { A: thing() };
    const keyIn = (account: string) => `${account === HOME ? 'cdkd' : sim.prod.prefix}/App/us-east-1/state.json`;
    await sim.deployed({ account: from, resources });
    sim.state.write(keyIn(to), JSON.stringify(sim.state.json(keyIn(from))));
    const ending = await sim.run(command, { account: to, resources });
    expect([ending.exitCode, ending.result.failures[0]?.code, complaints(ending)]).toEqual([
      1,
      'STATE_DAMAGED',
      expect.stringContaining(`account ${from}`),
    ]);
  },
);
