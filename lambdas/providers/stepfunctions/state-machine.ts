import {
  CreateStateMachineCommand,
  DeleteStateMachineCommand,
  DescribeStateMachineCommand,
  type DescribeStateMachineOutput,
  type IncludedData,
  ListTagsForResourceCommand,
  SFNClient,
  type Tag,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateStateMachineCommand,
} from '@aws-sdk/client-sfn';
import type { Aws } from '../../aws/aws';
import type { JsonObject } from '../../contract/json';
import { done, type Found, pending, type Provider, type Tags } from '../provider';
import { type ErrorMatch, ignoring, present } from '../shared/errors';
import { arnOf, arnPattern, idLike, isoTime } from '../shared/ids';
import { unlessEmpty } from '../shared/properties';
import { retrying, runSubstepsThen } from '../shared/steps';
import { tagSubsteps, toTagList } from '../shared/tags';
import { type Properties, propertiesOf, schema, settingsOf } from './settings';

const NOT_FOUND = ['StateMachineDoesNotExist'];

/** Step Functions tries out the role during the call, and may not see a new role or policy yet. */
const TRANSIENT: ErrorMatch[] = [
  { name: 'AccessDeniedException', message: /assume the provided role|Log Destination|managed-rule/i },
  'StateMachineDeleting',
  'ConflictException',
];

export const stateMachine: Provider<Properties> = {
  type: 'AWS::StepFunctions::StateMachine',
  schema,
  recovery: 'name',
  naming: { property: 'StateMachineName', maxLength: 80 },
  tagProperty: 'Tags',
  volatile: ['StateMachineRevisionId'],
  isId: idLike(arnPattern('states', 'stateMachine:[^:]+'), 'Arn'),
  attributesOf: identityOf,

  find: ({ aws, env }, { name }) => lookUp(aws, arnOf(env, 'states', `stateMachine:${name}`)),

  identify: ({ aws }, { physicalId }) => lookUp(aws, physicalId),

  create: ({ aws, now }, { name, properties, tags, checkpoint }) =>
    retrying(now, TRANSIENT, checkpoint, async () => {
      const input = {
        ...settingsOf(properties),
        name,
        type: properties.StateMachineType,
        tags: unlessEmpty(listOf(tags)),
      };
      const { stateMachineArn, creationDate } = await aws.client(SFNClient).send(new CreateStateMachineCommand(input));
      const arn = present(stateMachineArn, 'stateMachineArn');
      return { physicalId: arn, attributes: attributesOf(arn), birthmark: isoTime(creationDate) };
    }),

  update({ aws, now }, request) {
    const sfn = aws.client(SFNClient);
    const { physicalId: arn } = request;
    const retagging = tagSubsteps(request, {
      add: (tags) => sfn.send(new TagResourceCommand({ resourceArn: arn, tags: listOf(tags) })),
      remove: (tagKeys) => sfn.send(new UntagResourceCommand({ resourceArn: arn, tagKeys })),
    });
    return runSubstepsThen(now, { transient: TRANSIENT }, request.checkpoint, retagging, async () => {
      const settings = settingsOf(request.properties);
      if (JSON.stringify(settings) === JSON.stringify(settingsOf(request.previous))) return undefined;
      const { revisionId } = await sfn.send(new UpdateStateMachineCommand({ ...settings, stateMachineArn: arn }));
      return { attributes: attributesOf(arn, revisionId) };
    });
  },

  async delete({ aws }, { physicalId: stateMachineArn, checkpoint }) {
    if (checkpoint === undefined) {
      await ignoring(NOT_FOUND, aws.client(SFNClient).send(new DeleteStateMachineCommand({ stateMachineArn })));
    }
    const live = await describe(aws, stateMachineArn);
    return live ? pending('It is deleted once its executions have stopped', 2000, 'deleting') : done();
  },

  async read({ aws }, { physicalId, properties }) {
    // The definition of a machine with a key of its own is given only to those who may decrypt with that key.
    const hasDefinition = properties.EncryptionConfiguration?.KmsKeyId === undefined;
    const live = await describe(aws, physicalId, hasDefinition ? 'ALL_DATA' : 'METADATA_ONLY');
    if (!live || live.status === 'DELETING') return undefined;
    return {
      properties: { ...propertiesOf(live, properties, hasDefinition), Tags: toTagList(await tagsOf(aws, physicalId)) },
      attributes: attributesOf(physicalId, live.revisionId),
      birthmark: isoTime(live.creationDate),
    };
  },
};

async function lookUp(aws: Aws, arn: string): Promise<Found | undefined> {
  const live = await describe(aws, arn);
  if (!live || live.status === 'DELETING') return undefined;
  return {
    physicalId: arn,
    attributes: attributesOf(arn, live.revisionId),
    birthmark: isoTime(live.creationDate),
    tags: () => tagsOf(aws, arn),
  };
}

function identityOf(arn: string): JsonObject {
  return { Arn: arn, Name: arn.slice(arn.lastIndexOf(':') + 1) };
}

/** A machine has no revision id until its first update, and the API's word for that revision is `INITIAL`. */
function attributesOf(arn: string, revisionId = 'INITIAL'): JsonObject {
  return { ...identityOf(arn), StateMachineRevisionId: revisionId };
}

function describe(
  aws: Aws,
  stateMachineArn: string,
  includedData: IncludedData = 'METADATA_ONLY',
): Promise<DescribeStateMachineOutput | undefined> {
  return ignoring(
    NOT_FOUND,
    aws.client(SFNClient).send(new DescribeStateMachineCommand({ stateMachineArn, includedData })),
  );
}

function listOf(tags: Tags): Tag[] {
  return Object.entries(tags).map(([key, value]) => ({ key, value }));
}

async function tagsOf(aws: Aws, resourceArn: string): Promise<Tags> {
  const { tags = [] } = await aws.client(SFNClient).send(new ListTagsForResourceCommand({ resourceArn }));
  return Object.fromEntries(tags.map(({ key = '', value = '' }) => [key, value]));
}
