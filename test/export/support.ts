import { Office } from '../approval/support';
import { getAtt, ref } from '../support/apps';
import { recordRequests } from '../support/requests/record';
import { child, custom, policy, thing } from '../support/simulation';
import { FakeCloudFormation } from '../support/simulation/cloudformation';

recordRequests();

/** A simulation that has CloudFormation. */
export class World extends Office {
  readonly cfn = new FakeCloudFormation(this);

  export(options = {}, name = 'App') {
    return this.run('export', { name }, options);
  }

  /** The ids of all that exists, but for what custom resources' handlers made. */
  existing() {
    return [...this.cloud.things.values()].flatMap(({ id, type }) => (type.startsWith('Custom::') ? [] : id)).sort();
  }
}

/** Something of every kind: what is imported, what is made again, what reads that, an export and a nested stack. */
export const app = {
  resources: {
    Table: thing({ Value: 'data' }, { DeletionPolicy: 'Snapshot' }),
    Access: policy([ref('Table')], 'Read'),
    Seed: custom({ Value: ref('Table') }),
    Reader: thing({ Value: getAtt('Seed', 'Arn'), Extra: getAtt('Child', 'Outputs.Out') }, { DependsOn: 'Access' }),
    Child: child({ In: ref('Table') }),
  },
  template: { Outputs: { Id: { Value: ref('Table'), Export: { Name: 'table' } } } },
  nested: {
    Child: {
      Parameters: { In: { Type: 'String' } },
      Resources: { Inner: thing({ Value: ref('In') }), Rule: policy([ref('Inner')], 'Inner') },
      Outputs: { Out: { Value: ref('Inner') } },
    },
  },
  tags: { team: 'shop' },
};

export async function deployed(stack: Parameters<World['deploy']>[0] = app) {
  const world = new World();
  expect(problems(await world.deploy(stack))).toEqual([]);
  return world;
}

export const problems = ({ stacks }: any): string[] =>
  stacks
    .flatMap(({ failures }: any) => failures)
    .flatMap((each: any) => each.problems ?? each)
    .map(({ where, code, message }: any) => `${where ?? code}: ${message}`);
