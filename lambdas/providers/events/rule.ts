import {
  DeleteRuleCommand,
  DescribeRuleCommand,
  EventBridgeClient,
  ListTargetsByRuleCommand,
  PutRuleCommand,
  PutTargetsCommand,
  type PutTargetsResultEntry,
  RemoveTargetsCommand,
  type RuleState,
  type Target as ApiTarget,
} from '@aws-sdk/client-eventbridge';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { type JsonObject, sameValue } from '../../contract/json';
import { type Context, type Existing, type Made, pending, type Pending, type Provider, type Tags } from '../provider';
import { blockedByOthers, ignoring, present } from '../shared/errors';
import { arnPattern, idLike } from '../shared/ids';
import { changed, toJson } from '../shared/properties';
import { document, oneOf, partial, tagList, text } from '../shared/schema';
import { retrying, runSubsteps } from '../shared/steps';
import { tagListOrNone, toTagList } from '../shared/tags';
import { retag, tagsOf } from './tags';
import { fromApi, type Target, target, toApi } from './target';

const schema = partial({
  Name: text,
  EventBusName: text,
  Description: text,
  EventPattern: document,
  RoleArn: text,
  ScheduleExpression: text,
  State: oneOf<RuleState>(),
  Targets: z.array(target),
  Tags: tagList,
});
type Properties = z.infer<typeof schema>;

interface Rule {
  events: EventBridgeClient;
  Name: string;
  EventBusName?: string;
}

const NOT_FOUND = ['ResourceNotFoundException'];
const TRANSIENT = [
  'ConcurrentModificationException',
  { name: 'ValidationException', message: /cannot be assumed|since it has targets/i },
];
const TRANSIENT_ENTRY = /^(ConcurrentModification|Throttling|Internal)/;

export const rule: Provider<Properties> = {
  type: 'AWS::Events::Rule',
  schema,
  recovery: 'name',
  naming: { property: 'Name', maxLength: 64 },
  tagProperty: 'Tags',
  replaces: ({ EventBusName: was = 'default' }, { EventBusName: wanted = 'default' }) =>
    sameValue(was, wanted) ? [] : ['EventBusName'],
  isId: idLike(arnPattern('events', 'rule/.+'), 'Arn'),
  attributesOf: (arn) => ({ ...madeOf(arn).attributes, Ref: refOf(arn) }),

  async find({ aws }, { name: Name, properties: { EventBusName } }) {
    const events = aws.client(EventBridgeClient);
    const arn = (await ignoring(NOT_FOUND, events.send(new DescribeRuleCommand({ Name, EventBusName }))))?.Arn;
    return arn === undefined ? undefined : { ...madeOf(arn), tags: () => tagsOf(events, arn) };
  },

  async identify(context, request) {
    const { events, Name, EventBusName } = ruleOf(context, request);
    const live = await ignoring(NOT_FOUND, events.send(new DescribeRuleCommand({ Name, EventBusName })));
    return live && { tags: () => tagsOf(events, request.physicalId) };
  },

  create: ({ aws, now }, { name: Name, properties, tags, checkpoint }) =>
    retrying(now, TRANSIENT, checkpoint, async () => {
      const events = aws.client(EventBridgeClient);
      return madeOf(await put({ events, Name, EventBusName: properties.EventBusName }, properties, tags));
    }),

  complete: (context, request) =>
    retrying(context.now, [...TRANSIENT, 'ResourceNotFoundException'], request.checkpoint, () =>
      putTargets(ruleOf(context, request), request.properties.Targets),
    ),

  update(context, request) {
    const at = ruleOf(context, request);
    const { physicalId, properties } = request;
    const [had, wanted] = [request.previous.Targets ?? [], properties.Targets ?? []];
    const gone = had.filter(({ Id }) => !wanted.some((each) => each.Id === Id));
    const different = wanted.filter((each) => !had.some((old) => sameValue(old, each)));
    return runSubsteps(context.now, { transient: TRANSIENT }, request.checkpoint, [
      () => refuseTakenIds(at, had, wanted),
      changed(request, 'Description', 'EventPattern', 'RoleArn', 'ScheduleExpression', 'State') &&
        (() => put(at, properties, {})),
      ...retag(at.events, physicalId, request),
      // Removals come first, because a rule holds only five targets.
      () => removeTargets(at, gone),
      () => putTargets(at, different),
    ]);
  },

  delete: (context, request) =>
    retrying(context.now, TRANSIENT, request.checkpoint, async () => {
      const at = ruleOf(context, request);
      const { events, Name, EventBusName } = at;
      const removal = await ignoring(NOT_FOUND, removeOwnTargets(at, request.properties.Targets));
      if (removal) return removal;
      await ignoring(NOT_FOUND, events.send(new DeleteRuleCommand({ Name, EventBusName })));
      return undefined;
    }),

  async read(context, request) {
    const at = ruleOf(context, request);
    const { events, Name, EventBusName } = at;
    const live = await ignoring(NOT_FOUND, events.send(new DescribeRuleCommand({ Name, EventBusName })));
    if (!live) return undefined;
    // EventBridge keeps no order, so the template's is restored.
    const ids = request.properties.Targets?.map(({ Id }) => Id) ?? [];
    const place = ({ Id = '' }: ApiTarget): number => (ids.includes(Id) ? ids.indexOf(Id) : ids.length);
    const targets = (await targetsOf(at)).sort((a, b) => place(a) - place(b));
    const properties = toJson<JsonObject>({
      Name,
      EventBusName,
      Description: live.Description || undefined,
      EventPattern: document.safeParse(live.EventPattern).data,
      RoleArn: live.RoleArn || undefined,
      ScheduleExpression: live.ScheduleExpression || undefined,
      State: live.State,
      Targets: targets.map(fromApi),
      Tags: toTagList(await tagsOf(events, request.physicalId)),
    });
    return { properties, attributes: madeOf(request.physicalId).attributes };
  },
};

/** PutRule replaces the whole rule, so what it leaves out is reset. */
async function put({ events, Name, EventBusName }: Rule, properties: Properties, tags: Tags): Promise<string> {
  const { Description, EventPattern, RoleArn, ScheduleExpression, State = 'ENABLED' } = properties;
  const command = new PutRuleCommand({
    Name,
    EventBusName,
    Description,
    EventPattern: EventPattern && JSON.stringify(EventPattern),
    RoleArn,
    ScheduleExpression,
    State,
    Tags: tagListOrNone(tags),
  });
  return present((await events.send(command)).RuleArn, 'rule ARN');
}

async function putTargets(at: Rule, targets: Target[] = []): Promise<Pending | undefined> {
  if (targets.length === 0) return undefined;
  const Targets = targets.map(toApi);
  const command = new PutTargetsCommand({ Rule: at.Name, EventBusName: at.EventBusName, Targets });
  return outcome('add', await at.events.send(command));
}

/** PutTargets would overwrite someone else's target of the same id. One with our ARN is from an earlier try. */
async function refuseTakenIds(at: Rule, previous: Target[], desired: Target[]): Promise<void> {
  const added = desired.filter(({ Id }) => !previous.some((old) => old.Id === Id));
  const live = added.length > 0 ? await targetsOf(at) : [];
  const taken = live.find(({ Id, Arn }) => added.some((each) => each.Id === Id && each.Arn !== Arn));
  if (!taken) return;
  throw new CdkwaveError(
    'NAME_TAKEN',
    `Rule ${at.Name} already has a target ${taken.Id} (${taken.Arn}), which was left alone. Remove it, or give the new one another id.`,
  );
}

/** A rule cannot be deleted while it has targets, so one that has someone else's is left whole. */
async function removeOwnTargets(at: Rule, ours: Target[] = []): Promise<Pending | undefined> {
  const live = await targetsOf(at);
  const foreign = live.filter(({ Id }) => !ours.some((each) => each.Id === Id));
  if (foreign.length === 0) return removeTargets(at, live);
  throw blockedByOthers(
    `Rule ${at.Name}`,
    foreign.map(({ Id, Arn }) => `target ${Id} (${Arn})`),
  );
}

async function removeTargets(
  { events, Name, EventBusName }: Rule,
  targets: { Id?: string }[],
): Promise<Pending | undefined> {
  const Ids = targets.flatMap(({ Id }) => Id ?? []);
  if (Ids.length === 0) return undefined;
  const answer = await events.send(new RemoveTargetsCommand({ Rule: Name, EventBusName, Ids }));
  const FailedEntries = answer.FailedEntries?.filter(({ ErrorCode = '' }) => !NOT_FOUND.includes(ErrorCode));
  return outcome('remove', { ...answer, FailedEntries });
}

/** Both calls report a target that failed inside a successful answer. */
function outcome(
  verb: string,
  answer: { FailedEntries?: PutTargetsResultEntry[]; $metadata: object },
): Pending | undefined {
  const { FailedEntries: failed = [], $metadata } = answer;
  if (failed.length === 0) return undefined;
  const list = failed.map(({ TargetId, ErrorCode, ErrorMessage }) => `${TargetId} (${ErrorCode}: ${ErrorMessage})`);
  const message = `EventBridge did not ${verb} the target ${list.join(', ')}.`;
  const lasting = failed.find(({ ErrorCode = '' }) => !TRANSIENT_ENTRY.test(ErrorCode));
  if (!lasting) return pending(message, 1000);
  throw new CdkwaveError('RESOURCE_FAILED', `${message} Put that right, and run this again.`, {
    cause: { name: lasting.ErrorCode, $metadata },
  });
}

async function targetsOf({ events, Name, EventBusName }: Rule): Promise<ApiTarget[]> {
  const command = new ListTargetsByRuleCommand({ Rule: Name, EventBusName, Limit: 100 });
  return (await events.send(command)).Targets ?? [];
}

/** An ARN ends in `rule/NAME` or `rule/BUS/NAME`, and a partner's bus has slashes of its own. */
function partsOf(arn: string): { bus?: string; name: string } {
  const path = arn.split('/').slice(1);
  return { name: path.pop() ?? arn, bus: path.join('/') || undefined };
}

function refOf(arn: string): string {
  const { bus, name } = partsOf(arn);
  return bus && bus !== 'default' ? `${bus}|${name}` : name;
}

function madeOf(arn: string): Made {
  return { physicalId: arn, ref: refOf(arn), attributes: { Arn: arn, RuleName: partsOf(arn).name } };
}

/** The declared bus is preferred to the one in the id, because another account's bus can be reached only by its ARN. */
function ruleOf({ aws }: Context, { physicalId, properties }: Existing<Properties>): Rule {
  const { bus, name } = partsOf(physicalId);
  return { events: aws.client(EventBridgeClient), Name: name, EventBusName: properties.EventBusName ?? bus };
}
