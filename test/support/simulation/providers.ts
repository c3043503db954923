import * as z from 'zod';
import type { Clock } from '../../../lambdas/contract/clock';
import type { Settings } from '../../../lambdas/contract/control-plane';
import { CdkwaveError } from '../../../lambdas/contract/errors';
import { cloudControl } from '../../../lambdas/providers/cloud-control';
import { alarm } from '../../../lambdas/providers/cloudwatch/alarm';
import { customResources } from '../../../lambdas/providers/custom-resource';
import type { ResponseStore } from '../../../lambdas/providers/custom-resource/response-store';
import {
  type Context,
  done,
  OPERATION_TAG,
  pending,
  type Provider,
  type Recovery,
} from '../../../lambdas/providers/provider';
import { type Family, Providers } from '../../../lambdas/providers/registry';
import { attachedPolicy } from '../../../lambdas/providers/shared/attached-policy';
import { updateNotSupported } from '../../../lambdas/providers/shared/errors';
import { document, text } from '../../../lambdas/providers/shared/schema';
import { toTagList } from '../../../lambdas/providers/shared/tags';
import { parameter } from '../../../lambdas/providers/ssm/parameter';
import {
  BARE,
  BLIND,
  type Cloud,
  MARKED,
  NAMED,
  POLICY,
  QUIET,
  type Properties,
  refusal,
  schema,
  STRICT,
  TAGGED,
  type Thing,
  TOKENED,
} from './cloud';
import { CLOUD_CONTROL_TYPES } from './cloud-control';

const REAL_TYPES = Object.entries({
  'AWS::IAM::Role': { ManagedPolicyArns: z.array(text), Policies: z.array(z.any()) },
  'AWS::Lambda::Function': { Code: z.any() },
}).map(([name, shape]) => ({ name, schema: schema.extend(z.object(shape).partial().shape) }));

class CloudClient {
  send(_command: never): unknown {
    throw new Error('The simulation replaces this.');
  }
}

function send<T>({ aws }: Context, action: string, id: string, effect: (cloud: Cloud) => T) {
  return aws.client(CloudClient).send({ schema: [0, '', action], id, effect } as never) as Promise<T>;
}

function thingProvider(type: string, recovery: Recovery, clock: Clock, arnOf: Cloud['arnOf']): Provider<Properties> {
  const hasTags = type !== MARKED && type !== BARE;
  const birthmarkOf = ({ birth }: Thing) => (type === STRICT || type === MARKED ? { birthmark: `born-${birth}` } : {});
  const made = (thing: Thing) => ({
    physicalId: thing.id,
    attributes: { Arn: arnOf(thing.id) },
    ...birthmarkOf(thing),
  });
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
    tagProperty: hasTags ? 'Tags' : undefined,
    isId: (physicalId) => physicalId !== 'garbage',
    echoes: { Value: 'Value' },
    volatile: type === QUIET ? undefined : ['Notes'],
    replaces: (previous, desired) => ['Name', 'Shape'].filter((name) => previous[name] !== desired[name]),
    async find(context, { name, tags }) {
      const isIt = (thing: Thing) => (name ? thing.id === name : thing.tags[OPERATION_TAG] === tags[OPERATION_TAG]);
      const found = await send(context, 'Get', name, (cloud) => cloud.findable().find(isIt));
      return (
        found && { ...made(found), tags: hasTags ? () => send(context, 'GetTags', name, () => found.tags) : undefined }
      );
    },
    async create(context, { name, properties, tags, token, logicalId }) {
      const thing = await send(context, 'Make', logicalId, (cloud) =>
        cloud.things.get(cloud.make(type, name, properties, hasTags ? tags : {}, token))!,
      );
      if (properties.Refuse === 'AfterMake') throw new TypeError('The provider could not read the answer');
      return done(made(thing));
    },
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
      if (properties.Refuse === 'Taken') {
        await send(context, 'GetNames', physicalId, () => undefined);
        throw new CdkwaveError('NAME_TAKEN', 'Someone else has added a part with that name.');
      }
      const { Value, Needs, Refuse } = properties;
      await send(context, 'Set', physicalId, (cloud) =>
        cloud.change(physicalId, { Value, Needs, Refuse }, hasTags ? tags : undefined),
      );
      if (previous.Extra !== properties.Extra || Refuse === 'Configure')
        await configure(context, physicalId, properties);
      if (previous.MovedTo === properties.MovedTo) return done();
      const id = properties.MovedTo ?? properties.Name!;
      const moved = await send(context, 'Move', physicalId, ({ things }) => {
        things.set(id, { ...things.get(physicalId)!, id });
        things.delete(physicalId);
        return things.get(id)!;
      });
      return done(made(moved));
    },
    delete: async (context, { physicalId }) =>
      done(await send(context, 'Drop', physicalId, (cloud) => cloud.drop(physicalId) as undefined)),
    async read(context, { physicalId }) {
      const [thing, withholds] = await send(context, 'Get', physicalId, (cloud) => {
        if (cloud.unreadable.has(physicalId)) throw refusal('AccessDenied', 'Not allowed to read it', 403);
        return [cloud.things.get(physicalId), cloud.withholdingExtra.has(type)] as const;
      });
      return (
        thing && {
          properties: JSON.parse(
            JSON.stringify({
              Colour: 'default',
              ...thing.properties,
              ...(withholds && { Extra: undefined }),
              Refuse: undefined,
              Tags: hasTags ? toTagList(thing.tags) : undefined,
            }),
          ),
          attributes: { Endpoint: `${physicalId}.example.com`, Notes: `extra=${thing.properties.Extra}` },
          ...birthmarkOf(thing),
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
  targets: 'On',
  slotKind: 'policy',
  transient: [],
  get: (context, id) =>
    send(context, 'GetPolicy', id, ({ policies }) => (policies.has(id) ? JSON.parse(policies.get(id)!) : undefined)),
  put: (context, id, body) => send(context, 'PutPolicy', id, (cloud) => cloud.putPolicy(id, body)),
  clear: (context, id) => send(context, 'ClearPolicy', id, (cloud) => cloud.clearPolicy(id)),
});

/** For one invocation. Custom resources, and the types that the cloud's Cloud Control knows, have the real providers. */
export function simulatedProviders(settings: Settings, clock: Clock, responses: ResponseStore, arnOf: Cloud['arnOf']) {
  const none: Family = {
    providerFor: (type) => ({ ...thingProvider(type, 'none', clock, arnOf), schema: z.any() }),
    refusals: async () => ['Cloud Control does not support it either.'],
  };
  const kinds = [
    [NAMED, 'name'],
    [STRICT, 'name'],
    [MARKED, 'name'],
    [BARE, 'name'],
    [QUIET, 'name'],
    [TAGGED, 'tag'],
    [TOKENED, 'repeat'],
    [BLIND, 'none'],
    ['AWS::SQS::Queue', 'name'],
  ] as const;
  const real = REAL_TYPES.map((type) => ({ ...thingProvider(type.name, 'repeat', clock, arnOf), schema: type.schema }));
  return new Providers(
    [
      ...kinds.map(([type, recovery]) => thingProvider(type, recovery, clock, arnOf)),
      ...real,
      policy,
      parameter,
      alarm,
    ],
    {
      cloudControl: either((type) => type in CLOUD_CONTROL_TYPES, cloudControl(), none),
      customResources: either(
        (type) => !['Custom::C', 'Custom::Data'].includes(type),
        customResources(settings, clock, responses),
        { ...none, refusals: async () => [] },
      ),
    },
  );
}

function either(isFirst: (type: string) => boolean, first: Family, second: Family): Family {
  const familyOf = (type: string) => (isFirst(type) ? first : second);
  return {
    providerFor: (type) => familyOf(type).providerFor(type),
    refusals: (context, type, properties) => familyOf(type).refusals(context, type, properties),
  };
}
