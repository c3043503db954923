import {
  AssociateVPCWithHostedZoneCommand,
  ChangeTagsForResourceCommand,
  CreateHostedZoneCommand,
  CreateQueryLoggingConfigCommand,
  DeleteHostedZoneCommand,
  DeleteQueryLoggingConfigCommand,
  DisassociateVPCFromHostedZoneCommand,
  GetHostedZoneCommand,
  type GetHostedZoneResponse,
  ListQueryLoggingConfigsCommand,
  ListResourceRecordSetsCommand,
  ListTagsForResourceCommand,
  type QueryLoggingConfig,
  type ResourceRecordSet,
  Route53Client,
  UpdateHostedZoneCommentCommand,
  type VPC,
  type VPCRegion,
} from '@aws-sdk/client-route-53';
import * as z from 'zod';
import { CdkwaveError, isNamed } from '../../contract/errors';
import type { Json, JsonObject } from '../../contract/json';
import type { CreateRequest, Made, Provider } from '../provider';
import { inDeclaredOrder } from '../shared/as-declared';
import { bareId, changeRecords, nameAs, NO_ZONE, sameName, ZONE_BUSY, zonesNamed } from '../shared/dns';
import { ignoring, present } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { changed, toJson } from '../shared/properties';
import { oneOf, tagList, text } from '../shared/schema';
import { retrying, runSubsteps, type Substep, withCleanup } from '../shared/steps';
import { fromTagList, tagSubsteps, type TagChange, tagListOrNone, toTagList } from '../shared/tags';

const schema = z.strictObject({
  Name: text,
  DelegationSetId: text.optional(),
  HostedZoneConfig: z.strictObject({ Comment: text.optional() }).optional(),
  HostedZoneTags: tagList.optional(),
  QueryLoggingConfig: z.strictObject({ CloudWatchLogsLogGroupArn: text }).optional(),
  VPCs: z.array(z.strictObject({ VPCId: text, VPCRegion: oneOf<VPCRegion>() })).optional(),
});
type Properties = z.infer<typeof schema>;

interface Change extends TagChange {
  physicalId: string;
  previous: Properties;
  properties: Properties;
}

const ALREADY_MADE = 'HostedZoneAlreadyExists';
const TAGS_A_CALL = 10;

const RETRY = {
  // A zone, a VPC or a log group's policy that is too new to be seen.
  transient: [ALREADY_MADE, 'InvalidVPCId', 'InsufficientCloudWatchLogsResourcePolicy'],
  busy: [ZONE_BUSY],
};

export const hostedZone: Provider<Properties> = {
  type: 'AWS::Route53::HostedZone',
  schema,
  recovery: 'repeat',
  tagProperty: 'HostedZoneTags',
  isId: idLike(PLAIN, 'Id'),
  attributesOf: (id) => ({ Id: bareId(id) }),
  replaces: (previous, desired) => (isPrivate(previous.VPCs) === isPrivate(desired.VPCs) ? [] : ['VPCs']),

  create: ({ aws, now }, request) =>
    withCleanup((exists) =>
      retrying(now, RETRY.transient, request.checkpoint, () =>
        createOrFind(aws.client(Route53Client), request, exists),
      ),
    ),

  complete({ aws, now }, request) {
    const { properties } = request;
    const previous = { ...properties, VPCs: properties.VPCs?.slice(0, 1), QueryLoggingConfig: undefined };
    const substeps = settings(aws.client(Route53Client), { ...request, previous, previousTags: {} });
    return runSubsteps(now, RETRY, request.checkpoint, substeps);
  },

  update: ({ aws, now }, request) =>
    runSubsteps(now, RETRY, request.checkpoint, settings(aws.client(Route53Client), request)),

  delete({ aws, now }, { physicalId: Id, properties, checkpoint }) {
    const route53 = aws.client(Route53Client);
    const remove = async (): Promise<void> => {
      if ((await ignoring(['HostedZoneNotEmpty'], route53.send(new DeleteHostedZoneCommand({ Id })))) !== undefined)
        return;
      await clearValidationRecords(route53, Id, properties.Name);
      await route53.send(new DeleteHostedZoneCommand({ Id }));
    };
    return runSubsteps(now, RETRY, checkpoint, [() => ignoring(NO_ZONE, remove())]);
  },

  async read({ aws }, { physicalId: Id, properties: declared }) {
    const route53 = aws.client(Route53Client);
    const live = await ignoring(NO_ZONE, route53.send(new GetHostedZoneCommand({ Id })));
    if (!live) return undefined;
    const [{ ResourceTagSet }, logging] = await Promise.all([
      route53.send(new ListTagsForResourceCommand({ ResourceType: 'hostedzone', ResourceId: Id })),
      declared.QueryLoggingConfig && loggingOf(route53, Id),
    ]);
    const Comment = live.HostedZone?.Config?.Comment || (declared.HostedZoneConfig?.Comment === '' ? '' : undefined);
    const group = declared.QueryLoggingConfig?.CloudWatchLogsLogGroupArn;
    return {
      attributes: madeOf(live).attributes,
      properties: toJson({
        Name: nameAs(declared.Name, live.HostedZone?.Name),
        // Fixed for the zone's life.
        DelegationSetId: declared.DelegationSetId,
        HostedZoneConfig: declared.HostedZoneConfig || Comment ? { Comment } : undefined,
        HostedZoneTags: tagListOrNone(fromTagList(ResourceTagSet?.Tags)),
        QueryLoggingConfig: logging && {
          CloudWatchLogsLogGroupArn: logsTo(logging, group) ? group : logging.CloudWatchLogsLogGroupArn,
        },
        VPCs: inDeclaredOrder(live.VPCs, declared.VPCs),
      }),
    };
  },
};

/** Route 53 refuses a caller reference that it has seen, without naming the zone, so a repeat looks that zone up. */
async function createOrFind(
  route53: Route53Client,
  { properties, token: CallerReference }: CreateRequest<Properties>,
  exists: (made: Made) => void,
): Promise<Made> {
  const { Name, DelegationSetId, VPCs: [VPC] = [] } = properties;
  const HostedZoneConfig = { ...properties.HostedZoneConfig, PrivateZone: VPC !== undefined };
  try {
    const input = { Name, CallerReference, DelegationSetId, HostedZoneConfig, VPC };
    return madeOf(await route53.send(new CreateHostedZoneCommand(input)));
  } catch (error) {
    if (!isNamed(error, ALREADY_MADE, 'ConflictingDomainExists')) throw error;
    const ours = (await zonesNamed(route53, Name)).find((zone) => zone.CallerReference === CallerReference);
    if (!ours?.Id) throw error;
    exists(madeOf({ HostedZone: ours }));
    return madeOf(await route53.send(new GetHostedZoneCommand({ Id: bareId(ours.Id) })));
  }
}

function isPrivate(vpcs: Json | undefined): boolean {
  return Array.isArray(vpcs) ? vpcs.length > 0 : Boolean(vpcs);
}

function includes(vpcs: VPC[], { VPCId }: VPC): boolean {
  return vpcs.some((each) => each.VPCId === VPCId);
}

function madeOf({ HostedZone, DelegationSet }: Pick<GetHostedZoneResponse, 'HostedZone' | 'DelegationSet'>): Made {
  const Id = bareId(present(HostedZone?.Id, 'zone id'));
  return { physicalId: Id, attributes: toJson<JsonObject>({ Id, NameServers: DelegationSet?.NameServers }) };
}

function settings(route53: Route53Client, change: Change): Substep[] {
  const { physicalId: Id, properties } = change;
  const Comment = properties.HostedZoneConfig?.Comment ?? '';
  const tag = async <T>(items: T[], input: (some: T[]) => object): Promise<void> => {
    for (let at = 0; at < items.length; at += TAGS_A_CALL) {
      const some = input(items.slice(at, at + TAGS_A_CALL));
      await route53.send(new ChangeTagsForResourceCommand({ ResourceType: 'hostedzone', ResourceId: Id, ...some }));
    }
  };
  return [
    ...tagSubsteps(change, {
      add: (tags) => tag(toTagList(tags), (AddTags) => ({ AddTags })),
      remove: (keys) => tag(keys, (RemoveTagKeys) => ({ RemoveTagKeys })),
    }),
    changed(change, 'HostedZoneConfig') && (() => route53.send(new UpdateHostedZoneCommentCommand({ Id, Comment }))),
    changed(change, 'VPCs') && (() => setVpcs(route53, change)),
    changed(change, 'QueryLoggingConfig') && (() => setLogging(route53, change)),
  ];
}

/** New ones first, because a private zone cannot lose its last VPC. */
async function setVpcs(
  route53: Route53Client,
  { physicalId: HostedZoneId, previous, properties }: Change,
): Promise<void> {
  const { VPCs: live = [] } = await route53.send(new GetHostedZoneCommand({ Id: HostedZoneId }));
  const wanted = properties.VPCs ?? [];
  for (const VPC of wanted.filter((each) => !includes(live, each)))
    await route53.send(new AssociateVPCWithHostedZoneCommand({ HostedZoneId, VPC }));
  for (const VPC of (previous.VPCs ?? []).filter((each) => includes(live, each) && !includes(wanted, each)))
    await route53.send(new DisassociateVPCFromHostedZoneCommand({ HostedZoneId, VPC }));
}

async function loggingOf(route53: Route53Client, HostedZoneId: string): Promise<QueryLoggingConfig | undefined> {
  return (await route53.send(new ListQueryLoggingConfigsCommand({ HostedZoneId }))).QueryLoggingConfigs?.[0];
}

/** A log group's ARN may or may not end in `:*`. */
function logsTo(live: QueryLoggingConfig, arn: string | undefined): boolean {
  return live.CloudWatchLogsLogGroupArn?.replace(/:\*$/, '') === arn?.replace(/:\*$/, '');
}

async function setLogging(route53: Route53Client, { physicalId: HostedZoneId, properties }: Change): Promise<void> {
  const [live, wanted] = [await loggingOf(route53, HostedZoneId), properties.QueryLoggingConfig];
  if (live && logsTo(live, wanted?.CloudWatchLogsLogGroupArn)) return;
  if (live) await route53.send(new DeleteQueryLoggingConfigCommand({ Id: live.Id }));
  if (wanted) await route53.send(new CreateQueryLoggingConfigCommand({ HostedZoneId, ...wanted }));
}

/**
 * The records that validate certificates outlive them, and have no use once their zone is gone. They are removed only
 * when nothing else keeps the zone: any other record fails the delete, with everything left as it was.
 */
async function clearValidationRecords(route53: Route53Client, HostedZoneId: string, apex: string): Promise<void> {
  const page = await route53.send(new ListResourceRecordSetsCommand({ HostedZoneId }));
  const records = (page.ResourceRecordSets ?? []).filter(
    ({ Name, Type }) => !(sameName(Name, apex) && (Type === 'NS' || Type === 'SOA')),
  );
  const others = records.filter((record) => !isValidation(record)).map(({ Name, Type }) => `${Name} ${Type}`);
  if (others.length > 0 || page.IsTruncated) {
    const more = others.length > 10 || page.IsTruncated ? ' and more' : '';
    throw new CdkwaveError(
      'RESOURCE_FAILED',
      `The zone still has records: ${others.slice(0, 10).join(', ')}${more}. Delete them, and run again.`,
    );
  }
  const changes = records.map((ResourceRecordSet) => ({ Action: 'DELETE' as const, ResourceRecordSet }));
  if (changes.length > 0) await changeRecords(route53, HostedZoneId, changes);
}

function isValidation({ Name = '', Type, ResourceRecords: [target] = [] }: ResourceRecordSet): boolean {
  const atAcm = /\.(acm-validations\.aws|acm\.amazonaws\.com)\.?$/.test(target?.Value ?? '');
  return Type === 'CNAME' && Name.startsWith('_') && atAcm;
}
