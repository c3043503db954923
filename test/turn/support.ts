import { Office } from '../approval/support';
import { getAtt, ref, resource } from '../support/apps';
import { child, custom, type Ending, type SimulatedStack, thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';

/** A simulation whose account also has SSM parameters and S3 objects. */
export class Account extends Office {
  readonly parameters = new Map<string, string>();
  /** By `bucket/key`. */
  readonly objects = new Map<string, string>();

  constructor() {
    super();
    const described = (Name: string) => ({ Name, Type: 'String', Value: this.parameters.get(Name) });
    const tags = new Map<string, object[]>();
    Object.assign(this.cloud.sdk, {
      GetParameterCommand: ({ Name }: any) => {
        if (!this.parameters.has(Name)) throw refusal('ParameterNotFound', 'No such parameter');
        return { Parameter: described(Name) };
      },
      GetParametersCommand: ({ Names }: any) => ({
        Parameters: Names.filter((name: string) => this.parameters.has(name)).map(described),
      }),
      DescribeParametersCommand: () => ({ Parameters: [] }),
      ListTagsForResourceCommand: ({ ResourceId }: any) => ({ TagList: tags.get(ResourceId) }),
      PutParameterCommand: ({ Name, Value, Overwrite, Tags }: any) => {
        if (this.parameters.has(Name) && !Overwrite) throw refusal('ParameterAlreadyExists', 'It exists');
        this.parameters.set(Name, Value);
        if (Tags) tags.set(Name, Tags);
        return {};
      },
      DeleteParameterCommand: ({ Name }: any) => (this.parameters.delete(Name), {}),
      GetObjectCommand: ({ Bucket, Key }: any) => {
        const body = this.objects.get(`${Bucket}/${Key}`);
        if (body === undefined) throw refusal('NoSuchKey', 'The specified key does not exist', 404);
        return { Body: { transformToByteArray: async () => Buffer.from(body) } };
      },
    });
    // A custom resource with `Writes` puts its `Value` in that parameter.
    this.cloud.handler.script = ({ RequestType, ResourceProperties: { Writes, Value } }) => {
      if (Writes && RequestType !== 'Delete') this.parameters.set(Writes, Value);
      return undefined;
    };
  }

  /** Deploys, and expects that to succeed. */
  async deployed(...args: Parameters<Office['deploy']>) {
    const ending = await this.deploy(...args);
    expectSuccess(this, ending);
    return ending;
  }

  expectIdle(stack: SimulatedStack) {
    return expectIdle(this, stack);
  }

  liveValue(logicalId: string, name = 'App~B') {
    return this.live(logicalId, name)?.properties.Value;
  }

  /** The logical ids that a record has. */
  rows(name = 'App~B') {
    return Object.keys(this.record(name)?.resources ?? {}).sort();
  }

  /** The resources and outputs of every record, and all that is in the account. */
  everything() {
    const records = [...this.state.objects.keys()].filter((key) => key.endsWith('/state.json')).sort();
    return structuredClone({
      records: records
        .map((key) => this.state.json(key))
        .map(({ stackName, resources, outputs }) => ({
          stackName,
          outputs,
          resources: Object.fromEntries(
            Object.entries<any>(resources).map(([id, row]) => [id, [row.physicalId, row.properties]]),
          ),
        })),
      things: Object.fromEntries([...this.cloud.things].map(([id, { properties }]) => [id, properties.Value])),
      parameters: Object.fromEntries(this.parameters),
    });
  }
}

function expectSuccess({ crashes }: Account, { result, exitCode }: Ending) {
  expect([crashes, result.failures, exitCode]).toEqual([[], [], 0]);
}

/** A diff shows nothing, and a deploy runs no wave. */
async function expectIdle(sim: Account, stack: SimulatedStack) {
  expect((await sim.run('diff', stack)).result.changes).toMatchObject({ resources: [], outputs: [] });
  const { runId } = await sim.deployed(stack);
  expect(sim.calls.filter((call) => call.runId === runId && call.task === 'wave')).toEqual([]);
}

export const equals = (a: unknown, b: unknown) => ({ 'Fn::Equals': [a, b] });
export const importOf = (name: unknown) => ({ 'Fn::ImportValue': name });
export const exported = (Value: unknown, Name: unknown) => ({ Value, Export: { Name } });
export const ssmTyped = (Default?: string) => ({ Type: 'AWS::SSM::Parameter::Value<String>', Default });
export const after = (...DependsOn: string[]) => ({ DependsOn });
export const fromS3 = (TemplateURL: unknown, Parameters?: object, rest?: object) =>
  resource('AWS::CloudFormation::Stack')({ TemplateURL, Parameters }, rest);

export const problemsOf = ({ result }: Ending) =>
  result.failures.flatMap(({ problems = [] }) => problems.map(({ where, message }) => `${where}: ${message}`));

/**
 * A custom resource in A answers with `word`, so that no plan can know it. B gets it as the parameter `Word`, and has the
 * condition `On`.
 */
export function siblings(word: string, B: any, more: SimulatedStack = {}): SimulatedStack {
  return {
    ...more,
    resources: { A: child(), B: child({ Word: getAtt('A', 'Outputs.Word') }), ...more.resources },
    nested: {
      A: { Resources: { Source: custom({ Value: word }) }, Outputs: { Word: { Value: getAtt('Source', 'Value') } } },
      B: {
        Parameters: { Word: { Type: 'String' } },
        Conditions: { On: equals(ref('Word'), 'on') },
        Resources: { Always: thing() },
        ...B,
      },
      ...more.nested,
    },
  };
}

export const OPTIONAL = { Resources: { Always: thing(), Optional: thing({ Name: 'optional' }, { Condition: 'On' }) } };
