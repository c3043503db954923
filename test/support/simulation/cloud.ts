import * as z from 'zod';
import type { Clock } from '../../../lambdas/contract/clock';
import { attachedPolicy } from '../../../lambdas/providers/attached-policy';
import { toTagList, updateNotSupported } from '../../../lambdas/providers/mechanics';
import {
  type Context,
  done,
  OPERATION_TAG,
  pending,
  type Provider,
  type Recovery,
} from '../../../lambdas/providers/provider';
import { type Family, Providers } from '../../../lambdas/providers/registry';
import { document, number, tagList, text } from '../../../lambdas/providers/schema';
import type { Wire } from './bucket';

const schema = z
  .strictObject({
    Name: text,
    /** Create-only. */
    Shape: text,
    Value: text,
    /** An update moves the thing to this id, as a change of type does to a DNS record. */
    MovedTo: text,
    /** Applied by a second call, so that a create or an update can be half done. */
    Extra: text,
    /** Ids that must exist for as long as this does. */
    Needs: z.array(text),
    /** The call that AWS refuses: Make, Configure or Drop. `Update` is a change that it cannot do at all. */
    Refuse: text,
    ReadyAfterSeconds: number,
    Tags: tagList,
  })
  .partial();
type Properties = z.infer<typeof schema>;

export interface Thing {
  id: string;
  type: string;
  properties: Properties;
  tags: Record<string, string>;
  /** The token of the operation that made it. Absent for a foreign one. */
  madeBy?: string;
  readyAt: number;
}

export function refusal(name: string, message: string, httpStatusCode = 400) {
  return Object.assign(new Error(message), { name, $metadata: { httpStatusCode, requestId: 'request-1' } });
}

/** An account with one service of each kind of recovery. Like SQS, it answers a create of a taken name with success. */
export class Cloud {
  readonly things = new Map<string, Thing>();
  readonly policies = new Map<string, string>();
  readonly secrets = new Map<string, string>();
  readonly snapshots: string[] = [];
  /** The token of every create that made something. */
  readonly makes: string[] = [];
  /** Every call that changed something, as `Action id`. */
  readonly changes: { call: string; at: number }[] = [];
  /** Ids that cannot be deleted for now. */
  readonly undeletable = new Set<string>();
  readonly unreadable = new Set<string>();
  /** How long a search by name goes on finding a thing after its delete. */
  lingerMs = 0;
  private readonly dropped: { thing: Thing; at: number }[] = [];
  /** Answers the real SDK's commands, by their name. */
  readonly sdk: Record<string, (input: any, region: string) => object> = {
    GetSecretValueCommand: ({ SecretId }) => {
      if (!this.secrets.has(SecretId)) throw refusal('ResourceNotFoundException', 'No such secret');
      return { SecretString: this.secrets.get(SecretId) };
    },
    ListExportsCommand: () => ({ Exports: [] }),
    DescribeStacksCommand: () => ({ Stacks: [] }),
  };

  constructor(private readonly clock: Clock) {}

  addForeign(id: string) {
    const thing = { id, type: NAMED, properties: { Value: 'foreign' }, tags: {}, readyAt: 0 };
    this.things.set(id, thing);
    return structuredClone(thing);
  }

  ours() {
    return [...this.things.values()].filter(({ madeBy }) => madeBy !== undefined);
  }

  findable() {
    const lingering = this.dropped.filter(({ at }) => this.clock.now() < at + this.lingerMs);
    return [...this.things.values(), ...lingering.map(({ thing }) => thing)];
  }

  called(action: string) {
    return this.changes.map(({ call }) => call).filter((call) => call.startsWith(action));
  }

  /** Stands in for every SDK client of one invocation, underneath the real `Clients`. */
  clientOver(wire: Wire, region: string) {
    return {
      send: (command: any) => {
        const name = command.schema?.[2] ?? '';
        return wire(`aws ${name}`, () => {
          if (!command.effect) return this.sdk[command.constructor.name]!(command.input, region);
          const result = command.effect(this);
          if (!name.startsWith('Get')) this.changes.push({ call: `${name} ${command.id}`, at: this.clock.now() });
          return result;
        });
      },
    };
  }

  make(type: string, name: string, properties: Properties, tags: Thing['tags'], token: string) {
    if (properties.Refuse === 'Make')
      throw refusal('InvalidParameter', `Cannot make ${JSON.stringify(properties.Value)}`);
    const existing =
      this.things.get(name) ?? (type === TOKENED ? this.ours().find(({ madeBy }) => madeBy === token) : undefined);
    if (existing && type === STRICT) throw refusal('AlreadyExists', 'It exists');
    if (existing) return existing.id;
    this.checkNeeds(properties);
    const id = name || `id-${this.makes.length}`;
    const readyAt = this.clock.now() + (properties.ReadyAfterSeconds ?? 0) * 1000;
    this.things.set(id, { id, type, properties: { ...properties, Extra: undefined }, tags, madeBy: token, readyAt });
    this.makes.push(token);
    return id;
  }

  change(id: string, properties: Properties, tags?: Thing['tags']) {
    const thing = this.things.get(id);
    if (!thing) throw refusal('NotFound', `${id} does not exist`);
    this.checkNeeds(properties);
    thing.properties = { ...thing.properties, ...properties };
    if (tags)
      thing.tags = { ...tags, ...(OPERATION_TAG in thing.tags && { [OPERATION_TAG]: thing.tags[OPERATION_TAG]! }) };
  }

  drop(id: string) {
    const user = [...this.things.values()].find(({ properties }) => properties.Needs?.includes(id));
    if (user && this.things.has(id)) throw refusal('DependencyViolation', `${id} is in use by ${user.id}`);
    if (this.undeletable.has(id)) throw refusal('NotEmpty', `${id} is not empty`);
    if (this.things.has(id)) this.dropped.push({ thing: this.things.get(id)!, at: this.clock.now() });
    this.things.delete(id);
    this.policies.delete(id);
  }

  private checkNeeds({ Needs = [] }: Properties) {
    const missing = Needs.find((id) => !this.things.has(id));
    if (missing) throw refusal('InvalidParameter', `${missing} does not exist`);
  }
}

class CloudClient {
  send(_command: never): unknown {
    throw new Error('The simulation replaces this.');
  }
}

function send<T>({ aws }: Context, action: string, id: string, effect: (cloud: Cloud) => T) {
  return aws.client(CloudClient).send({ schema: [0, '', action], id, effect } as never) as Promise<T>;
}

export const NAMED = 'Test::Named::Thing';
/** Like SSM, it refuses a name that is taken. */
export const STRICT = 'Test::Strict::Thing';
export const TAGGED = 'Test::Tagged::Thing';
export const TOKENED = 'Test::Tokened::Thing';
export const BLIND = 'Test::Blind::Thing';
export const POLICY = 'Test::Named::Policy';

function thingProvider(type: string, recovery: Recovery, clock: Clock): Provider<Properties> {
  const made = (physicalId: string) => ({ physicalId, attributes: { Arn: `arn:${physicalId}` } });
  const configure = (context: Context, id: string, { Extra, Refuse }: Properties) =>
    send(context, 'Configure', id, (cloud) => {
      if (Refuse === 'Configure')
        throw refusal('InvalidParameter', `Cannot configure ${id} with ${JSON.stringify(Extra)}`);
      cloud.change(id, { Extra });
    });
  return {
    type,
    schema,
    recovery,
    naming: recovery === 'name' ? { property: 'Name', maxLength: 60 } : undefined,
    takenError: type === STRICT ? 'AlreadyExists' : undefined,
    tagProperty: 'Tags',
    echoes: { Value: 'Value' },
    replaces: (previous, desired) => ['Name', 'Shape'].filter((name) => previous[name] !== desired[name]),
    async find(context, { name, tags }) {
      const isIt = (thing: Thing) => (name ? thing.id === name : thing.tags[OPERATION_TAG] === tags[OPERATION_TAG]);
      const found = await send(context, 'Get', name, (cloud) => cloud.findable().find(isIt));
      return found && { ...made(found.id), tags: () => send(context, 'GetTags', name, () => found.tags) };
    },
    create: async (context, { name, properties, tags, token, logicalId }) =>
      done(made(await send(context, 'Make', logicalId, (cloud) => cloud.make(type, name, properties, tags, token)))),
    async complete(context, { physicalId, properties }) {
      if (properties.ReadyAfterSeconds !== undefined && context.wait !== 'none') {
        const readyAt = await send(context, 'Get', physicalId, (cloud) => cloud.things.get(physicalId)?.readyAt ?? 0);
        if (clock.now() < readyAt + (context.wait === 'full' ? 60_000 : 0))
          return pending('It is still being created', 1000);
      }
      if (properties.Extra !== undefined || properties.Refuse === 'Configure')
        await configure(context, physicalId, properties);
      return done();
    },
    async update(context, { physicalId, previous, properties, tags }) {
      if (properties.Refuse === 'Update') throw updateNotSupported('Refuse', 'Give it another logical id.');
      const { Value, Needs, Refuse } = properties;
      await send(context, 'Set', physicalId, (cloud) => cloud.change(physicalId, { Value, Needs, Refuse }, tags));
      if (previous.Extra !== properties.Extra || Refuse === 'Configure')
        await configure(context, physicalId, properties);
      if (previous.MovedTo === properties.MovedTo) return done();
      const id = properties.MovedTo ?? properties.Name!;
      await send(context, 'Move', physicalId, ({ things }) => {
        things.set(id, { ...things.get(physicalId)!, id });
        things.delete(physicalId);
      });
      return done(made(id));
    },
    delete: async (context, { physicalId }) =>
      done(await send(context, 'Drop', physicalId, (cloud) => cloud.drop(physicalId) as undefined)),
    async read(context, { physicalId }) {
      const thing = await send(context, 'Get', physicalId, (cloud) => {
        if (cloud.unreadable.has(physicalId)) throw refusal('AccessDenied', 'Not allowed to read it', 403);
        return cloud.things.get(physicalId);
      });
      return (
        thing && {
          properties: JSON.parse(
            JSON.stringify({ Colour: 'default', ...thing.properties, Refuse: undefined, Tags: toTagList(thing.tags) }),
          ),
          attributes: { Endpoint: `${physicalId}.example.com`, Notes: `extra=${thing.properties.Extra}` },
        }
      );
    },
    snapshot:
      recovery === 'name'
        ? async (context, { physicalId, token }) => {
            const id = `${physicalId}-${token}`;
            await send(
              context,
              'Snapshot',
              physicalId,
              (cloud) => cloud.snapshots.includes(id) || cloud.snapshots.push(id),
            );
            return done(id);
          }
        : undefined,
  };
}

const policy = attachedPolicy({
  type: POLICY,
  schema: z.strictObject({ On: z.array(text), PolicyDocument: document }),
  holders: 'On',
  slotKind: 'policy',
  passingRefusals: [],
  get: (context, id) =>
    send(context, 'GetPolicy', id, ({ policies }) => (policies.has(id) ? JSON.parse(policies.get(id)!) : undefined)),
  put: (context, id, body) => send(context, 'PutPolicy', id, ({ policies }) => policies.set(id, body)),
  clear: (context, id) => send(context, 'ClearPolicy', id, ({ policies }) => policies.delete(id)),
});

export function simulatedProviders(clock: Clock) {
  const none: Family = {
    providerFor: (type) => ({ ...thingProvider(type, 'none', clock), schema: z.any() }),
    refusals: async () => ['Cloud Control does not support it either.'],
  };
  const kinds = [
    [NAMED, 'name'],
    [STRICT, 'name'],
    [TAGGED, 'tag'],
    [TOKENED, 'repeat'],
    [BLIND, 'none'],
    ['AWS::SQS::Queue', 'name'],
  ] as const;
  const real = Object.entries({
    'AWS::IAM::Role': { ManagedPolicyArns: z.array(text), Policies: z.array(z.any()) },
    'AWS::Lambda::Function': { Code: z.any() },
  }).map(([type, shape]) => ({
    ...thingProvider(type, 'repeat', clock),
    schema: schema.extend(z.object(shape).partial().shape),
  }));
  return new Providers([...kinds.map(([type, recovery]) => thingProvider(type, recovery, clock)), ...real, policy], {
    cloudControl: none,
    customResources: { ...none, refusals: async () => [] },
  });
}
