import { ControlPlane } from '../../cli/control-plane';
import { assembly, parameter, stackOf } from '../support/apps';
import { thing } from '../support/simulation';
import { Account } from '../turn/support';
import { run } from './command-line';
import { folderWith } from './fixtures';
import { planeOver } from './simulated-plane';

// The command that a message suggests is run as it is printed, and must do what the message promises.

let sim: Account;
beforeAll(() => void (process.env.CDKWAVE_HOME = folderWith()));
beforeEach(() => {
  sim = new Account();
  jest.spyOn(ControlPlane, 'find').mockResolvedValue(planeOver(sim));
});
afterAll(() => {
  jest.restoreAllMocks();
  delete process.env.CDKWAVE_HOME;
});

const deploy = (Resources: object) => run('deploy', '--app', stackOf('App', Resources));
const follow = ({ stdout }: { stdout: string }, advice: RegExp, ...more: string[]) =>
  run(...advice.exec(stdout)![1]!.split(' '), '--yes', ...more);

describe('A name that is taken', () => {
  const IMPORT = /adopt it with "cdkwave (.*?)"/;
  const cases = [
    ['looked up first', (Name: string) => thing({ Name })],
    ['refused by the create', (Name: string) => parameter(Name, 'theirs')],
  ] as const;
  beforeEach(() => {
    sim.cloud.addForeign('taken');
    sim.parameters.set('taken', 'theirs');
  });

  test.each(cases)('and is %s can be imported', async (_, named) => {
    const app = assembly({
      'Prod.Api': { stackName: 'App', template: { Resources: { A: named('taken') } } },
      Other: { template: { Resources: { A: thing() } } },
    });
    const refused = await run('deploy', 'Prod.Api', '--app', app);
    expect(IMPORT.exec(refused.stdout)![1]).toBe('import Prod.Api --resource A=taken');
    expect([(await follow(refused, IMPORT, '--app', app)).code, sim.rows('App')]).toEqual([0, ['A']]);
  });

  test.each(cases)('and is %s gets no such advice in a replacement, where an import is refused', async (_, named) => {
    await deploy({ A: named('first') });
    const { stdout } = await deploy({ A: named('taken') });
    expect([stdout.includes('NAME_TAKEN'), IMPORT.test(stdout)]).toEqual([true, false]);
  });
});

describe('Giving up on a delete', () => {
  const GIVE_UP = /To give up, delete it by hand and run: cdkwave (.*)/;
  const [first, half] = [{ A: thing({ Name: 'a' }) }, { A: thing({ Name: 'b', Refuse: 'Configure' }) }];
  const undone = { A: thing({ Name: 'b' }), Bad: thing({ Refuse: 'Make' }, { DependsOn: 'A' }) };

  test.each([
    ['a replacement that was half made', [half]],
    ['a replacement that was rolled back', [undone]],
    ['what a later deploy cannot delete either', [half, first]],
  ])('of %s keeps the live resource at that address', async (_, apps) => {
    await deploy(first);
    sim.cloud.undeletable.add('b');
    let last = { stdout: '' };
    for (const app of apps) last = await deploy(app);
    expect([(await follow(last, GIVE_UP)).code, sim.live('A', 'App')?.id]).toEqual([0, 'a']);
    expect([(await deploy(first)).code, sim.journal()]).toEqual([0, undefined]);
  });

  test('of a resource that left the app forgets it', async () => {
    await deploy({ ...first, B: thing({ Name: 'b' }) });
    sim.cloud.undeletable.add('b');
    expect([(await follow(await deploy(first), GIVE_UP)).code, sim.rows('App')]).toEqual([0, ['A']]);
  });
});
