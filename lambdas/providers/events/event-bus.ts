import {
  CreateEventBusCommand,
  DeleteEventBusCommand,
  DescribeEventBusCommand,
  type DescribeEventBusResponse,
  EventBridgeClient,
  type IncludeDetail,
  type Level,
  PutPermissionCommand,
  RemovePermissionCommand,
  UpdateEventBusCommand,
} from '@aws-sdk/client-eventbridge';
import * as z from 'zod';
import type { Environment } from '../../contract/environment';
import { type Json, type JsonObject, parseJson, valueAt } from '../../contract/json';
import { done, type Made, type Provider } from '../provider';
import { ignoring, updateNotSupported } from '../shared/errors';
import { arnOf, arnPattern, idLike, isoTime, PLAIN } from '../shared/ids';
import { changed, changesOf, pick, toJson } from '../shared/properties';
import { document, oneOf, partial, tagList, text } from '../shared/schema';
import { runSubstep, runSubsteps } from '../shared/steps';
import { tagListOrNone } from '../shared/tags';
import { retag, tagsOf } from './tags';

const schema = partial({
  EventSourceName: text,
  Description: text,
  KmsKeyIdentifier: text,
  DeadLetterConfig: z.strictObject({ Arn: text.optional() }),
  LogConfig: partial({ IncludeDetail: oneOf<IncludeDetail>(), Level: oneOf<Level>() }),
  Policy: document,
  Tags: tagList,
}).extend({ Name: text });
type Properties = z.infer<typeof schema>;

const NOT_FOUND = ['ResourceNotFoundException'];
const RETRY = {
  transient: [{ name: 'ValidationException', message: /invalid principal/i }],
  busy: ['ConcurrentModificationException'],
};
const SETTINGS = ['Description', 'KmsKeyIdentifier', 'DeadLetterConfig', 'LogConfig'] as const;
const DEFAULTS = { Description: '', DeadLetterConfig: {}, LogConfig: { IncludeDetail: 'NONE', Level: 'OFF' } } as const;

export const eventBus: Provider<Properties> = {
  type: 'AWS::Events::EventBus',
  schema,
  recovery: 'name',
  naming: { property: 'Name', maxLength: 256 },
  tagProperty: 'Tags',
  volatile: ['Policy'],
  isId: idLike([PLAIN, arnPattern('events', 'event-bus/.+')], 'Arn'),
  attributesOf: (Name, env) => ({ Name, Arn: busArn(env, Name) }),

  async find({ aws, env }, { name }) {
    const events = aws.client(EventBridgeClient);
    const live = await describe(events, name);
    if (!live) return undefined;
    return {
      ...madeOf(env, name),
      birthmark: isoTime(live.CreationTime),
      tags: () => tagsOf(events, busArn(env, name)),
    };
  },

  create: ({ aws, env, now }, { properties, tags, checkpoint }) =>
    runSubstep(now, RETRY, checkpoint, async () => {
      const { Policy: _, ...settings } = properties;
      const command = new CreateEventBusCommand({ ...settings, Tags: tagListOrNone(tags) });
      await aws.client(EventBridgeClient).send(command);
      return madeOf(env, settings.Name);
    }),

  async complete({ aws, env, now }, { physicalId, properties: { Policy }, checkpoint }) {
    const step = await runSubsteps(now, RETRY, checkpoint, [
      Policy !== undefined && (() => setPolicy(aws.client(EventBridgeClient), physicalId, undefined, Policy)),
    ]);
    return step.status === 'done' ? done(madeOf(env, physicalId, Policy).attributes) : step;
  },

  async update({ aws, env, now }, request) {
    const events = aws.client(EventBridgeClient);
    const { physicalId: Name, previous, properties } = request;
    const { Policy } = properties;
    if (changed(request, 'EventSourceName'))
      throw updateNotSupported("A bus's EventSourceName", 'Put it back, or give the bus the name of the new source.');
    // An update that names no key goes back to AWS's own, so the unchanged settings are sent too.
    const settings = { Name, ...pick(properties, ...SETTINGS), ...changesOf(request, DEFAULTS) };
    const step = await runSubsteps(now, RETRY, request.checkpoint, [
      changed(request, ...SETTINGS) && (() => events.send(new UpdateEventBusCommand(settings))),
      changed(request, 'Policy') && (() => setPolicy(events, Name, previous.Policy, Policy)),
      ...retag(events, busArn(env, Name), request),
    ]);
    return step.status === 'done' ? done(madeOf(env, Name, Policy)) : step;
  },

  delete: ({ aws, now }, { physicalId: Name, checkpoint }) =>
    runSubsteps(now, RETRY, checkpoint, [
      () => ignoring(NOT_FOUND, aws.client(EventBridgeClient).send(new DeleteEventBusCommand({ Name }))),
    ]),

  async read({ aws, env }, { physicalId: Name, properties }) {
    const events = aws.client(EventBridgeClient);
    const live = await describe(events, Name);
    if (!live) return undefined;
    // A policy that the bus does not declare may be made of AWS::Events::EventBusPolicy resources.
    const Policy = properties.Policy && live.Policy ? (parseJson(live.Policy) as JsonObject) : undefined;
    return {
      attributes: madeOf(env, Name, Policy).attributes,
      birthmark: isoTime(live.CreationTime),
      properties: toJson({
        Name,
        Policy,
        Description: live.Description || undefined,
        KmsKeyIdentifier: live.KmsKeyIdentifier || undefined,
        DeadLetterConfig: live.DeadLetterConfig?.Arn ? live.DeadLetterConfig : undefined,
        LogConfig: live.LogConfig,
        Tags: tagListOrNone(await tagsOf(events, busArn(env, Name))),
      }),
    };
  },
};

function busArn(env: Environment, name: string): string {
  return arnOf(env, 'events', `event-bus/${name}`);
}

function madeOf(env: Environment, Name: string, policy?: JsonObject): Made {
  return {
    physicalId: Name,
    attributes: { Name, Arn: busArn(env, Name), Policy: policy ? JSON.stringify(policy) : '' },
  };
}

function describe(events: EventBridgeClient, Name: string): Promise<DescribeEventBusResponse | undefined> {
  return ignoring(NOT_FOUND, events.send(new DescribeEventBusCommand({ Name })));
}

/** A bus has one policy, and a write replaces it. So the statements that others have added are sent back with ours. */
async function setPolicy(
  events: EventBridgeClient,
  EventBusName: string,
  from: JsonObject | undefined,
  to: JsonObject | undefined,
): Promise<void> {
  const put = (policy: JsonObject): Promise<unknown> =>
    events.send(new PutPermissionCommand({ EventBusName, Policy: JSON.stringify(policy) }));
  const remove = (which: { StatementId: string } | { RemoveAllPermissions: true }): Promise<unknown> =>
    ignoring(NOT_FOUND, events.send(new RemovePermissionCommand({ EventBusName, ...which })));

  const live = document.safeParse((await describe(events, EventBusName))?.Policy).data;
  const ours = [...statementsOf(from), ...statementsOf(to)].map(sidOf);
  const foreign = statementsOf(live).filter((each) => sidOf(each) !== undefined && !ours.includes(sidOf(each)));
  const named = ours.filter((id) => id !== undefined);
  if (to) await put(foreign.length > 0 ? { ...to, Statement: [...statementsOf(to), ...foreign] } : to);
  else if (named.length === ours.length) for (const StatementId of named) await remove({ StatementId });
  else if (foreign.length > 0) await put({ ...live, Statement: foreign });
  else await remove({ RemoveAllPermissions: true });
}

function statementsOf(policy: JsonObject | undefined): Json[] {
  return [policy?.Statement ?? []].flat();
}

function sidOf(statement: Json): string | undefined {
  const id = valueAt(statement, ['Sid']);
  return typeof id === 'string' ? id : undefined;
}
