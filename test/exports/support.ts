import { Office } from '../approval/support';
import { ref } from '../support/apps';
import { type Ending, type SimulatedStack, thing } from '../support/simulation';

export const INDEX = 'cdkd/_index/us-east-1/exports.json';

export const imported = (name: string) => ({ 'Fn::ImportValue': name });
export const exporting = (values: Record<string, unknown>) => ({
  Outputs: Object.fromEntries(
    Object.entries(values).map(([Name, Value]) => [`Out${Name}`, { Value, Export: { Name } }]),
  ),
});

/** Exports its `Table` as `table`. A new shape replaces the table. */
export const producer = (Shape = 'round', name = 'Producer'): SimulatedStack => ({
  name,
  resources: { Table: thing({ Shape }), Other: thing() },
  template: exporting({ table: ref('Table') }),
});
export const emptied = (name = 'Producer'): SimulatedStack => ({ name, resources: { Other: thing() } });
export const reader = (Value: unknown = imported('table'), name = 'Reader'): SimulatedStack => ({
  name,
  resources: { User: thing({ Value }) },
});
export const detached = (name = 'Reader') => reader('nothing', name);

/** The stack makes its changes, fails, and rolls back. */
export const failing = (stack: SimulatedStack): SimulatedStack => ({
  ...stack,
  resources: { ...stack.resources, Bad: thing({ Refuse: 'Make' }, { DependsOn: Object.keys(stack.resources!) }) },
});
/** The stack takes a minute to get to its own resources. */
export const slow = (stack: SimulatedStack): SimulatedStack => ({
  ...stack,
  resources: {
    Slow: thing({ ReadyAfterSeconds: 60 }),
    ...Object.fromEntries(Object.entries(stack.resources!).map(([id, each]) => [id, { ...each, DependsOn: 'Slow' }])),
  },
});

/** A simulation that notes each delete of a thing whose id another still has as its `Value`. The cloud allows those. */
export class Watched extends Office {
  readonly deletedInUse: string[] = [];

  constructor() {
    super();
    this.cloud.watch = ({ action, thing: { id } }) => {
      const users = this.cloud.ours().filter(({ properties }) => properties.Value === id);
      if (action === 'drop') this.deletedInUse.push(...users.map((user) => `${id}, by ${user.id}`));
    };
  }

  idOf(logicalId = 'Table', name = 'Producer'): string {
    return this.record(name).resources[logicalId].physicalId;
  }

  has(id: string) {
    return this.cloud.things.has(id);
  }

  valueOf(name = 'Reader') {
    return this.live('User', name)?.properties.Value;
  }

  /** The stacks that still keep something, in their records or their journals. */
  keeping() {
    const holders = [...this.state.objects].filter(
      ([key, { body }]) =>
        key.endsWith('/rollback-journal.json') ||
        (key.endsWith('/state.json') && /"(postponed|droppedExports|kept)"/.test(body)),
    );
    return [...new Set(holders.map(([key]) => key.split('/')[1]!))].sort();
  }

  /** Each export in the index, with its producer. */
  listed() {
    return Object.entries<any>(this.state.json(INDEX).exports).map(([name, each]) => `${name} ${each.producerStack}`);
  }
}

export function expectNoHarm(sim: Watched) {
  expect([sim.deletedInUse, sim.crashes]).toEqual([[], []]);
}

export const resultOf = ({ stacks }: Ending, name = 'Producer') => stacks.find(({ stack }) => stack === name)!;

/** `succeeded`, or what the run's failures say. */
export function said({ exitCode, stacks, failure }: Ending) {
  const failures = [...(failure ? [failure] : []), ...stacks.flatMap((stack) => stack.failures)];
  const problems = failures.flatMap((each) => each.problems ?? [each as any]);
  return exitCode === 0 ? 'succeeded' : problems.map(({ message }) => message).join('\n');
}
