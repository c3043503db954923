import {
  CreateScheduleCommand,
  type CreateScheduleInput,
  DeleteScheduleCommand,
  type FlexibleTimeWindowMode,
  GetScheduleCommand,
  type GetScheduleOutput,
  SchedulerClient,
  type ScheduleState,
  UpdateScheduleCommand,
} from '@aws-sdk/client-scheduler';
import * as z from 'zod';
import type { Environment } from '../../contract/environment';
import { sameValue } from '../../contract/json';
import type { Context, Existing, Made, Provider } from '../provider';
import { ignoring } from '../shared/errors';
import { arnOf, idLike, isoTime } from '../shared/ids';
import { pick, toJson } from '../shared/properties';
import { number, oneOf, partial, text } from '../shared/schema';
import { runSubstep, runSubsteps } from '../shared/steps';
import { fromApi, target, toApi } from './target';

const date = text.refine((value) => !Number.isNaN(Date.parse(value)), 'expected a date such as 2030-01-31T12:00:00Z');
const schema = partial({
  Name: text,
  GroupName: text,
  Description: text,
  ScheduleExpressionTimezone: text,
  StartDate: date,
  EndDate: date,
  State: oneOf<ScheduleState>(),
  KmsKeyArn: text,
}).extend({
  ScheduleExpression: text,
  FlexibleTimeWindow: z.strictObject({
    Mode: oneOf<FlexibleTimeWindowMode>(),
    MaximumWindowInMinutes: number.optional(),
  }),
  Target: target,
});
type Properties = z.infer<typeof schema>;

interface ScheduleKey {
  Name: string;
  GroupName: string;
}

const DEFAULT_GROUP = 'default';
const NOT_FOUND = ['ResourceNotFoundException'];
const RETRY = {
  transient: [
    { name: 'ValidationException', message: /assume the role/i },
    { name: 'ConflictException', message: /concurrent|in progress/i },
  ],
};

/** A name is unique only within its group, so outside the default group the physical id is `group|name`. */
export const schedule: Provider<Properties> = {
  type: 'AWS::Scheduler::Schedule',
  schema,
  recovery: 'name',
  naming: { property: 'Name', maxLength: 64 },
  replaces: (previous, desired) =>
    sameValue(previous.GroupName ?? DEFAULT_GROUP, desired.GroupName ?? DEFAULT_GROUP) ? [] : ['GroupName'],
  isId: idLike(/^([\w.-]+\|)?[\w.-]+$/, 'Arn'),
  attributesOf: (id) => ({ Ref: id.slice(id.indexOf('|') + 1) }),

  async find(context, { name, properties }) {
    const key = keyOf({ physicalId: name, properties });
    const live = await get(context, key);
    return live && { ...madeOf(context.env, key), birthmark: isoTime(live.CreationDate) };
  },

  async identify(context, request) {
    const live = await get(context, keyOf(request));
    return live && { birthmark: isoTime(live.CreationDate) };
  },

  create: ({ aws, env, now }, { name, properties, checkpoint }) =>
    runSubstep(now, RETRY, checkpoint, async () => {
      const key = keyOf({ physicalId: name, properties });
      await aws.client(SchedulerClient).send(new CreateScheduleCommand(inputOf(key, properties)));
      return madeOf(env, key);
    }),

  // UpdateSchedule replaces the whole schedule, so what it leaves out is reset.
  update: ({ aws, now }, request) =>
    runSubsteps(now, RETRY, request.checkpoint, [
      () => aws.client(SchedulerClient).send(new UpdateScheduleCommand(inputOf(keyOf(request), request.properties))),
    ]),

  delete: ({ aws, now }, request) =>
    runSubsteps(now, RETRY, request.checkpoint, [
      () => ignoring(NOT_FOUND, aws.client(SchedulerClient).send(new DeleteScheduleCommand(keyOf(request)))),
    ]),

  async read(context, request) {
    const key = keyOf(request);
    const live = await get(context, key);
    if (!live) return undefined;
    const dateOf = (name: 'StartDate' | 'EndDate'): Date | string | undefined =>
      live[name]?.getTime() === Date.parse(request.properties[name] ?? '') ? request.properties[name] : live[name];
    return {
      attributes: madeOf(context.env, key).attributes,
      birthmark: isoTime(live.CreationDate),
      properties: toJson({
        ...key,
        ...pick(live, 'ScheduleExpression', 'ScheduleExpressionTimezone', 'FlexibleTimeWindow', 'State', 'KmsKeyArn'),
        Description: live.Description || undefined,
        StartDate: dateOf('StartDate'),
        EndDate: dateOf('EndDate'),
        Target: live.Target && fromApi(live.Target),
      }),
    };
  },
};

function keyOf({ physicalId, properties }: Pick<Existing<Properties>, 'physicalId' | 'properties'>): ScheduleKey {
  const [Name = '', GroupName = properties.GroupName ?? DEFAULT_GROUP] = physicalId.split('|').reverse();
  return { Name, GroupName };
}

function madeOf(env: Environment, { Name, GroupName }: ScheduleKey): Made {
  const attributes = { Arn: arnOf(env, 'scheduler', `schedule/${GroupName}/${Name}`) };
  if (GroupName === DEFAULT_GROUP) return { physicalId: Name, attributes };
  return { physicalId: `${GroupName}|${Name}`, ref: Name, attributes };
}

function get({ aws }: Context, key: ScheduleKey): Promise<GetScheduleOutput | undefined> {
  return ignoring(NOT_FOUND, aws.client(SchedulerClient).send(new GetScheduleCommand(key)));
}

function inputOf(
  key: ScheduleKey,
  { StartDate, EndDate, Target, State = 'ENABLED', ...rest }: Properties,
): CreateScheduleInput {
  const [start, end] = [StartDate, EndDate].map((value) => (value === undefined ? undefined : new Date(value)));
  return { ...rest, ...key, State, StartDate: start, EndDate: end, Target: toApi(Target) };
}
