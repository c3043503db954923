import {
  AuthorizeSecurityGroupEgressCommand,
  AuthorizeSecurityGroupIngressCommand,
  CreateTagsCommand,
  DeleteTagsCommand,
  type EC2Client,
  type IpPermission,
  ModifySecurityGroupRulesCommand,
  paginateDescribeSecurityGroupRules,
  RevokeSecurityGroupEgressCommand,
  RevokeSecurityGroupIngressCommand,
  type SecurityGroupRule,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { own } from '../../contract/json';
import { listAll } from '../shared/pages';
import { number, text } from '../shared/schema';
import { unlessMissing, where } from './api';
import { canonicalRange } from './cidr';
import { tagSpecifications } from './tagged';

const common = {
  IpProtocol: text,
  FromPort: number.optional(),
  ToPort: number.optional(),
  CidrIp: text.optional(),
  CidrIpv6: text.optional(),
  Description: text.optional(),
};

export const ingressRule = z.strictObject({
  ...common,
  SourcePrefixListId: text.optional(),
  SourceSecurityGroupId: text.optional(),
  SourceSecurityGroupOwnerId: text.optional(),
});

export const egressRule = z.strictObject({
  ...common,
  DestinationPrefixListId: text.optional(),
  DestinationSecurityGroupId: text.optional(),
});

export type Rule = z.infer<typeof ingressRule> & z.infer<typeof egressRule>;

/** EC2 accepts a rule with no peer and does nothing, and makes several rules of one that has several. */
export const ONE_PEER = z.refine<Rule>(
  (rule) => [rule.CidrIp, rule.CidrIpv6, prefixListOf(rule), groupOf(rule)].filter(Boolean).length === 1,
  'expected exactly one address range, prefix list or security group',
);

/**
 * A template declares a rule inside its group or as a resource, and while it moves from one to the other it has both.
 * Each owner puts its tag on the rule, and the rule is revoked when the last tag is removed.
 */
export type RuleOwner = 'cdkwave:inline' | 'cdkwave:standalone';
const OWNERS: RuleOwner[] = ['cdkwave:inline', 'cdkwave:standalone'];

/** A rule that EC2 did not list a moment ago. */
export const NOT_LISTED_YET = 'InvalidPermission.Duplicate';

export const ALL_TRAFFIC: Rule = { IpProtocol: '-1', CidrIp: '0.0.0.0/0' };
const DEFAULT_EGRESS = [ALL_TRAFFIC, { IpProtocol: '-1', CidrIpv6: '::/0' }];

/** One direction of one security group. */
export class Rules {
  constructor(
    private readonly ec2: EC2Client,
    private readonly GroupId: string,
    private readonly isEgress: boolean,
  ) {}

  list(): Promise<SecurityGroupRule[]> {
    const pages = paginateDescribeSecurityGroupRules({ client: this.ec2 }, where({ 'group-id': this.GroupId }));
    return listAll(pages, (page) => page.SecurityGroupRules?.filter(({ IsEgress }) => IsEgress === this.isEgress));
  }

  /** Adds the wanted rules that are not among `live`, and returns those. The others get this owner's tag. */
  async ensure(owner: RuleOwner, wanted: Rule[], live: SecurityGroupRule[]): Promise<SecurityGroupRule[]> {
    const missing: Rule[] = [];
    for (const rule of new Map(wanted.map((each) => [keyOf(each), each])).values()) {
      const existing = matching(rule, live);
      if (existing) await this.adopt(owner, existing, rule.Description ?? '');
      else missing.push(rule);
    }
    return this.authorize(missing, owner);
  }

  async authorize(rules: Rule[], owner?: RuleOwner): Promise<SecurityGroupRule[]> {
    if (rules.length === 0) return [];
    const TagSpecifications = owner && tagSpecifications('security-group-rule', { [owner]: 'true' });
    const input = { GroupId: this.GroupId, IpPermissions: rules.map(permissionOf), TagSpecifications };
    const answer = this.isEgress
      ? await this.ec2.send(new AuthorizeSecurityGroupEgressCommand(input))
      : await this.ec2.send(new AuthorizeSecurityGroupIngressCommand(input));
    return answer.SecurityGroupRules ?? [];
  }

  async release(owner: RuleOwner, rules: SecurityGroupRule[]): Promise<void> {
    const shared = rules.filter((rule) => ownersOf(rule).some((each) => each !== owner));
    if (shared.length > 0)
      await this.ec2.send(new DeleteTagsCommand({ Resources: idsOf(shared), Tags: [{ Key: owner }] }));
    await this.revoke(rules.filter((rule) => !shared.includes(rule)));
  }

  async revoke(rules: SecurityGroupRule[]): Promise<void> {
    // One a call, because a rule that is already gone fails the call for all.
    for (const id of idsOf(rules)) {
      const input = { GroupId: this.GroupId, SecurityGroupRuleIds: [id] };
      if (this.isEgress) await unlessMissing(this.ec2.send(new RevokeSecurityGroupEgressCommand(input)));
      else await unlessMissing(this.ec2.send(new RevokeSecurityGroupIngressCommand(input)));
    }
  }

  private async adopt(owner: RuleOwner, live: SecurityGroupRule, Description: string): Promise<void> {
    if (!ownersOf(live).includes(owner))
      await this.ec2.send(new CreateTagsCommand({ Resources: idsOf([live]), Tags: [{ Key: owner, Value: 'true' }] }));
    if ((live.Description ?? '') === Description) return;
    const { SecurityGroupRuleId, IpProtocol, FromPort, ToPort, CidrIpv4, CidrIpv6, PrefixListId } = live;
    const peer = { CidrIpv4, CidrIpv6, PrefixListId, ReferencedGroupId: live.ReferencedGroupInfo?.GroupId };
    const update = { SecurityGroupRuleId, SecurityGroupRule: { IpProtocol, FromPort, ToPort, ...peer, Description } };
    await this.ec2.send(new ModifySecurityGroupRulesCommand({ GroupId: this.GroupId, SecurityGroupRules: [update] }));
  }
}

const PROTOCOLS: Record<string, string> = { 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmpv6', all: '-1' };

/** Equal for two rules that EC2 takes for the same one. */
export function keyOf(rule: Rule): string {
  const given = rule.IpProtocol.toLowerCase();
  const protocol = own(PROTOCOLS, given) ?? given;
  const { FromPort = -1, ToPort = -1 } = /^(tcp|udp|icmp)/.test(protocol) ? rule : {};
  const peer = rule.CidrIp ?? rule.CidrIpv6 ?? prefixListOf(rule) ?? groupOf(rule) ?? '';
  return [protocol, FromPort, ToPort, canonicalRange(peer)].join('|');
}

export function matching(rule: Rule, live: SecurityGroupRule[]): SecurityGroupRule | undefined {
  return live.find((each) => keyOf(ruleOf(each)) === keyOf(rule));
}

export function ownersOf({ Tags = [] }: SecurityGroupRule): RuleOwner[] {
  return OWNERS.filter((owner) => Tags.some(({ Key }) => Key === owner));
}

/** A rule that EC2 gave the group, which lets everything out. As in CloudFormation, any declared egress ends it. */
export function isDefault(live: SecurityGroupRule): boolean {
  const isBare = live.IsEgress === true && !live.Description && ownersOf(live).length === 0;
  return isBare && DEFAULT_EGRESS.some((rule) => matching(rule, [live]));
}

/** A live rule as a template would have it. */
export function ruleOf(live: SecurityGroupRule): Rule {
  const { IpProtocol = '', FromPort, ToPort, CidrIpv4: CidrIp, CidrIpv6, PrefixListId, ReferencedGroupInfo } = live;
  const peer = live.IsEgress
    ? { DestinationPrefixListId: PrefixListId, DestinationSecurityGroupId: ReferencedGroupInfo?.GroupId }
    : { SourcePrefixListId: PrefixListId, SourceSecurityGroupId: ReferencedGroupInfo?.GroupId };
  return { IpProtocol, FromPort, ToPort, CidrIp, CidrIpv6, ...peer, Description: live.Description || undefined };
}

/** A declared rule in its own spelling, with the one thing that can differ from the rule that matches it. */
export function asLive<R extends Rule>(rule: R, live: SecurityGroupRule): R {
  return { ...rule, Description: live.Description || (rule.Description === '' ? '' : undefined) };
}

function prefixListOf(rule: Rule): string | undefined {
  return rule.SourcePrefixListId ?? rule.DestinationPrefixListId;
}

function groupOf(rule: Rule): string | undefined {
  return rule.SourceSecurityGroupId ?? rule.DestinationSecurityGroupId;
}

function idsOf(rules: SecurityGroupRule[]): string[] {
  return rules.flatMap(({ SecurityGroupRuleId }) => SecurityGroupRuleId ?? []);
}

function permissionOf(rule: Rule): IpPermission {
  const { IpProtocol, FromPort, ToPort, CidrIp, CidrIpv6, Description, SourceSecurityGroupOwnerId: UserId } = rule;
  const [PrefixListId, GroupId] = [prefixListOf(rule), groupOf(rule)];
  return {
    IpProtocol,
    FromPort,
    ToPort,
    IpRanges: CidrIp ? [{ CidrIp, Description }] : undefined,
    Ipv6Ranges: CidrIpv6 ? [{ CidrIpv6, Description }] : undefined,
    PrefixListIds: PrefixListId ? [{ PrefixListId, Description }] : undefined,
    UserIdGroupPairs: GroupId ? [{ GroupId, UserId, Description }] : undefined,
  };
}
