import {
  CreateSecurityGroupCommand,
  DeleteSecurityGroupCommand,
  DescribeSecurityGroupsCommand,
  DescribeVpcsCommand,
  EC2Client,
  type Filter,
  type SecurityGroup,
  type SecurityGroupRule,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { type CreateRequest, type Made, MOST_TAGS, OPERATION_TAG, type Provider } from '../provider';
import { present } from '../shared/errors';
import { idLike, prefixed } from '../shared/ids';
import { Patience } from '../shared/patience';
import { changed, toJson, unlessEmpty } from '../shared/properties';
import { tagList, text } from '../shared/schema';
import { fromTagList } from '../shared/tags';
import { mustExist, unlessMissing, where } from './api';
import { type Blocker, blockingInterfaces, deleteOrWait, LAMBDA_RELEASE_MS } from './blockers';
import {
  ALL_TRAFFIC,
  asLive,
  egressRule,
  ingressRule,
  isDefault,
  matching,
  NOT_LISTED_YET,
  ONE_PEER,
  ownersOf,
  type Rule,
  ruleOf,
  Rules,
} from './rules';
import { type Change, tagged, tagSpecifications } from './tagged';

const schema = z.strictObject({
  GroupDescription: text,
  GroupName: text.optional(),
  VpcId: text.optional(),
  SecurityGroupIngress: z.array(ingressRule.check(ONE_PEER)).optional(),
  SecurityGroupEgress: z.array(egressRule.check(ONE_PEER)).optional(),
  Tags: tagList.optional(),
});
type Properties = z.infer<typeof schema>;

const LISTS = ['SecurityGroupIngress', 'SecurityGroupEgress'] as const;
const OWNER = 'cdkwave:inline';

export const securityGroup: Provider<Properties> = {
  ...tagged<Properties, SecurityGroup>({
    type: 'AWS::EC2::SecurityGroup',
    schema,
    resourceType: 'security-group',
    isId: idLike(prefixed('sg'), 'GroupId'),
    timeoutMs: LAMBDA_RELEASE_MS,
    transient: [NOT_LISTED_YET],
    attributesOf: (GroupId) => ({ GroupId, Id: GroupId }),
    describe,
    madeOf,

    async create(ec2, request) {
      const {
        name: GroupName,
        properties: { GroupDescription: Description, VpcId },
      } = request;
      const TagSpecifications = tagSpecifications('security-group', tagsOfNew(request));
      const command = new CreateSecurityGroupCommand({ GroupName, Description, VpcId, TagSpecifications });
      return madeOf({ GroupId: (await ec2.send(command)).GroupId, VpcId });
    },

    configure: (ec2, change) =>
      LISTS.map((list) => changed<Partial<Properties>>(change, list) && (() => setRules(ec2, change, list))),

    delete: (ec2, GroupId, { now, checkpoint }) =>
      deleteOrWait(new Patience(now, checkpoint), ec2.send(new DeleteSecurityGroupCommand({ GroupId })), () =>
        usersOf(ec2, GroupId),
      ),

    async read(ec2, { GroupId = '', GroupName, Description, VpcId, Tags }, declared) {
      const [ingress, egress] = await Promise.all([
        new Rules(ec2, GroupId, false).list(),
        new Rules(ec2, GroupId, true).list(),
      ]);
      // In a group that was imported, a rule that is a resource of its own cannot be told from one added by hand.
      const isMarked =
        OPERATION_TAG in fromTagList(Tags) || [...ingress, ...egress].some((rule) => ownersOf(rule).length > 0);
      return {
        GroupName,
        GroupDescription: Description,
        VpcId,
        SecurityGroupIngress: inlineRules(declared.SecurityGroupIngress, ingress, isMarked),
        SecurityGroupEgress: inlineRules(declared.SecurityGroupEgress, egress, isMarked),
      };
    },
  }),

  recovery: 'name',
  // A name may not look like an id.
  naming: { property: 'GroupName', maxLength: 255, decorate: (name) => name.replace(/^(sg)-/i, '$1_') },

  async find({ aws }, { name, properties }) {
    const ec2 = aws.client(EC2Client);
    const VpcId = properties.VpcId ?? (await defaultVpc(ec2));
    // `*` is a wildcard in a filter, and allowed in a name.
    const candidates = await describe(ec2, undefined, where({ 'vpc-id': VpcId, 'group-name': name }).Filters);
    const live = candidates?.find((each) => each.GroupName === name && each.VpcId === VpcId);
    return live && { ...madeOf(live), tags: async () => fromTagList(live.Tags) };
  },

  async identify({ aws }, { physicalId }) {
    const [live] = (await unlessMissing(describe(aws.client(EC2Client), [physicalId]))) ?? [];
    return live && { birthmark: live.GroupId, tags: async () => fromTagList(live.Tags) };
  },
};

async function describe(ec2: EC2Client, GroupIds?: string[], Filters?: Filter[]): Promise<SecurityGroup[] | undefined> {
  return (await ec2.send(new DescribeSecurityGroupsCommand({ GroupIds, Filters }))).SecurityGroups;
}

/** A group with no rule of its own gets the operation's tag, since nothing else would tell it from one that was imported. */
function tagsOfNew({ properties, tags, token }: CreateRequest<Properties>): CreateRequest<Properties>['tags'] {
  const needsTag = !LISTS.some((list) => properties[list]?.length) && Object.keys(tags).length < MOST_TAGS;
  return needsTag ? { [OPERATION_TAG]: token, ...tags } : tags;
}

function madeOf({ GroupId, VpcId }: SecurityGroup): Made {
  return {
    physicalId: present(GroupId, 'group id'),
    attributes: toJson({ GroupId, Id: GroupId, VpcId }),
    birthmark: GroupId,
  };
}

/** The declared rules that exist, and then, if the group or its rules carry our tags, those that were added by hand. */
function inlineRules(declared: Rule[] | undefined, live: SecurityGroupRule[], isMarked: boolean): Rule[] | undefined {
  const matches = (declared ?? []).map((rule) => ({ rule, match: matching(rule, live) }));
  const added = live
    .filter((each) => !matches.some(({ match }) => match === each))
    .filter((each) => isMarked && !ownersOf(each).includes('cdkwave:standalone'))
    .filter((each) => !isDefault(each) || matches.length > 0);
  const all = [...matches.flatMap(({ rule, match }) => (match ? asLive(rule, match) : [])), ...added.map(ruleOf)];
  return declared ? all : unlessEmpty(all);
}

async function defaultVpc(ec2: EC2Client): Promise<string | undefined> {
  const { Vpcs } = await ec2.send(new DescribeVpcsCommand(where({ 'is-default': 'true' })));
  return Vpcs?.find(({ IsDefault }) => IsDefault)?.VpcId;
}

/** Adds before it revokes, so that traffic which both the old and the new rules allow is never cut. */
async function setRules(ec2: EC2Client, change: Change<Properties>, list: (typeof LISTS)[number]): Promise<void> {
  const isEgress = list === 'SecurityGroupEgress';
  const rules = new Rules(ec2, change.id, isEgress);
  const [before, wanted]: [Rule[], Rule[]] = [change.previous[list] ?? [], change.properties[list] ?? []];
  const live = await rules.list();
  if (isEgress && change.isNew) mustExist(live[0], "the new group's default rule");
  await rules.ensure(OWNER, wanted, live);

  const unwanted = live.filter((each) => !wanted.some((rule) => matching(rule, [each])));
  const dropped = unwanted.filter((each) => before.some((rule) => matching(rule, [each])));
  await rules.release(OWNER, dropped);
  if (wanted.length > 0) return rules.revoke(unwanted.filter((each) => isDefault(each) && !dropped.includes(each)));
  // The default comes back only to a group with no egress left. Any other rule was meant as a limit.
  const isLeft = (each: SecurityGroupRule): boolean =>
    !dropped.includes(each) || ownersOf(each).includes('cdkwave:standalone');
  if (isEgress && before.length > 0 && !live.some(isLeft)) await rules.authorize([ALL_TRAFFIC]);
}

async function usersOf(ec2: EC2Client, GroupId: string): Promise<Blocker[]> {
  const referring = ['ip-permission.group-id', 'egress.ip-permission.group-id'].map(
    async (name) => (await describe(ec2, undefined, where({ [name]: GroupId }).Filters)) ?? [],
  );
  const groups = new Set((await Promise.all(referring)).flat().map((each) => each.GroupId));
  groups.delete(GroupId);
  return [
    ...(await blockingInterfaces(ec2, { 'group-id': GroupId })),
    ...[...groups].map((id) => ({ name: `a rule of ${id}` })),
  ];
}
