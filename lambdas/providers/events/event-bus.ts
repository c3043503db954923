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
import { type JsonObject, parseJson, valueAt } from '../../contract/json';
import { arnPattern, idLike, PLAIN } from '../ids';
import { arnOf, bornAt, changed, ignoring, toJson, toTagList, unlessEmpty } from '../mechanics';
import { oneCall } from '../one-call';
import { done, type Made, type Provider } from '../provider';
import { changesOf } from '../resets';
import { document, oneOf, tagList, text } from '../schema';
import { inStages } from '../stages';
import { retag, tagsOf } from './tags';

const schema = z
  .strictObject({
    EventSourceName: text,
    Description: text,
    KmsKeyIdentifier: text,
    DeadLetterConfig: z.strictObject({ Arn: text.optional() }),
    LogConfig: z.strictObject({ IncludeDetail: oneOf<IncludeDetail>(), Level: oneOf<Level>() }).partial(),
    Policy: document,
    Tags: tagList,
  })
  .partial()
  .extend({ Name: text });
type Properties = z.infer<typeof schema>;

const NOT_FOUND = ['ResourceNotFoundException'];
const PATIENCE = {
  passing: [{ name: 'ValidationException', message: /invalid principal/i }],
  busy: [{ name: 'ConcurrentModificationException' }],
};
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
    return (
      live && {
        ...madeOf(env, name),
        birthmark: bornAt(live.CreationTime),
        tags: () => tagsOf(events, busArn(env, name)),
      }
    );
  },

  create: ({ aws, env }, { properties, tags, checkpoint }) =>
    oneCall(PATIENCE, checkpoint, async () => {
      const { Policy: _, ...settings } = properties;
      const command = new CreateEventBusCommand({ ...settings, Tags: unlessEmpty(toTagList(tags)) });
      await aws.client(EventBridgeClient).send(command);
      return madeOf(env, settings.Name);
    }),

  async complete({ aws, env }, { physicalId, properties: { Policy }, checkpoint }) {
    const step = await inStages(PATIENCE, checkpoint, [
      Policy !== undefined && (() => setPolicy(aws.client(EventBridgeClient), physicalId, undefined, Policy)),
    ]);
    return step.status === 'done' ? done(madeOf(env, physicalId, Policy).attributes) : step;
  },

  async update({ aws, env }, request) {
    const events = aws.client(EventBridgeClient);
    const { physicalId: Name, previous, properties } = request;
    const { Description, KmsKeyIdentifier, DeadLetterConfig, LogConfig, Policy } = properties;
    // An update that names no key goes back to AWS's own, so the unchanged settings are sent too.
    const settings = {
      Name,
      Description,
      KmsKeyIdentifier,
      DeadLetterConfig,
      LogConfig,
      ...changesOf(request, DEFAULTS),
    };
    const step = await inStages(PATIENCE, request.checkpoint, [
      changed(request, 'Description', 'KmsKeyIdentifier', 'DeadLetterConfig', 'LogConfig') &&
        (() => events.send(new UpdateEventBusCommand(settings))),
      changed(request, 'Policy') && (() => setPolicy(events, Name, previous.Policy, Policy)),
      () => retag(events, busArn(env, Name), request),
    ]);
    return step.status === 'done' ? done(madeOf(env, Name, Policy)) : step;
  },

  delete: ({ aws }, { physicalId: Name, checkpoint }) =>
    inStages(PATIENCE, checkpoint, [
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
      birthmark: bornAt(live.CreationTime),
      properties: toJson({
        Name,
        Policy,
        Description: live.Description || undefined,
        KmsKeyIdentifier: live.KmsKeyIdentifier || undefined,
        DeadLetterConfig: live.DeadLetterConfig?.Arn ? live.DeadLetterConfig : undefined,
        LogConfig: live.LogConfig,
        Tags: unlessEmpty(toTagList(await tagsOf(events, busArn(env, Name)))),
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

/** A removed policy goes statement by statement where it can, which spares those that others have added. */
async function setPolicy(
  events: EventBridgeClient,
  EventBusName: string,
  from: JsonObject | undefined,
  to: JsonObject | undefined,
): Promise<void> {
  if (to) {
    await events.send(new PutPermissionCommand({ EventBusName, Policy: JSON.stringify(to) }));
    return;
  }
  for (const statement of [from?.Statement ?? []].flat()) {
    const id = valueAt(statement, ['Sid']);
    const which = typeof id === 'string' ? { StatementId: id } : { RemoveAllPermissions: true };
    await ignoring(NOT_FOUND, events.send(new RemovePermissionCommand({ EventBusName, ...which })));
  }
}
