import { readWorkingState } from '../../../lambdas/apply/other-stacks';
import { hasChanges } from '../../../lambdas/contract/changes';
import { StateBucket } from '../../../lambdas/store/state-bucket';
import { Office } from '../../approval/support';
import { ref } from '../../support/apps';
import { type SimulatedStack, thing } from '../../support/simulation';
import { POLICY } from '../../support/simulation/cloud';

/** `--move` for each `Old=New`. */
export const moving = (...pairs: string[]) => ({
  moves: pairs.map((pair) => pair.split('=')).map(([from, to]) => ({ from: from!, to: to! })),
});

export const failing = (...DependsOn: string[]) => thing({ Refuse: 'Make' }, { DependsOn });

export const stack = (name: string, resources: object, rest: SimulatedStack = {}): SimulatedStack => ({
  name,
  resources: { [`Anchor${name}`]: thing({ Value: `anchor of ${name}` }), ...resources },
  ...rest,
});

export const exporting = (logicalId: string, Name: string) => ({
  template: { Outputs: { Shared: { Value: ref(logicalId), Export: { Name } } } },
});

export const imported = (name: string) => ({ 'Fn::ImportValue': name });

export class Movers extends Office {
  /** Where the stacks, with their journals, have a resource: as `Stack.Address`. */
  async ownersOf(physicalId: string, names = ['App', 'Old', 'New']) {
    const home = { state: new StateBucket(this.state.over(), 'cdkd'), clock: this.clock, settings: this.settings };
    const stacks = await Promise.all(names.map((name) => readWorkingState(home, { name, region: 'us-east-1' })));
    return stacks.flatMap(({ stack: { name }, state }) =>
      [...state.resources]
        .filter(([, row]) => row.physicalId === physicalId && row.resourceType !== POLICY)
        .map(([address]) => `${name}.${address}`),
    );
  }

  /** The resources and outputs of every record, by its key. */
  books() {
    const keys = [...this.state.objects.keys()].filter((key) => key.endsWith('/state.json'));
    return Object.fromEntries(
      keys.map((key) => {
        const { resources, outputs } = this.state.json(key);
        return [key, { resources, outputs }];
      }),
    );
  }

  /** The journals, locks and verdicts in the bucket. */
  unfinished() {
    return [...this.state.objects.keys()].filter((key) => /journal|lock\.json|_index\/moves/.test(key));
  }
}

export async function expectSettled(sim: Movers, app: SimulatedStack | SimulatedStack[]) {
  expect(sim.unfinished()).toEqual([]);
  const diff = await sim.run('diff', app);
  expect(diff.stacks.filter(({ changes }) => !changes || hasChanges(changes))).toEqual([]);
  expect((await sim.run('drift', app)).exitCode).toBe(0);
}
