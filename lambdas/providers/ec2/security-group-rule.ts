import type { EC2Client, SecurityGroupRule } from '@aws-sdk/client-ec2';
import type * as z from 'zod';
import { done, type Provider } from '../provider';
import { present } from '../shared/errors';
import { toJson } from '../shared/properties';
import { text } from '../shared/schema';
import { mustExist } from './api';
import { link } from './link';
import {
  asLive,
  egressRule,
  ingressRule,
  isDefault,
  keyOf,
  matching,
  NOT_LISTED_YET,
  ONE_PEER,
  ownersOf,
  type Rule,
  Rules,
} from './rules';

type Properties = Rule & { GroupId: string };

const OWNER = 'cdkwave:standalone';

function standalone(direction: 'Ingress' | 'Egress', schema: z.ZodType<Properties>): Provider<Properties> {
  const isEgress = direction === 'Egress';
  const rulesOf = (ec2: EC2Client, { GroupId }: Properties): Rules => new Rules(ec2, GroupId, isEgress);
  const get = async (ec2: EC2Client, properties: Properties): Promise<SecurityGroupRule | undefined> =>
    matching(properties, await rulesOf(ec2, properties).list());

  return link<Properties>({
    type: `AWS::EC2::SecurityGroup${direction}`,
    schema,
    transient: [NOT_LISTED_YET],
    attributesOf: (Id) => toJson(Id.includes('|') ? {} : { Id }),
    slot: (properties) => `${direction.toLowerCase()}-rule:${properties.GroupId}|${keyOf(properties)}`,

    async isTaken(ec2, properties) {
      const live = await get(ec2, properties);
      return live !== undefined && !isDefault(live);
    },

    async put(ec2, properties) {
      const rules = rulesOf(ec2, properties);
      const live = await rules.list();
      const [added] = await rules.ensure(OWNER, [properties], live);
      const Id = present((added ?? matching(properties, live))?.SecurityGroupRuleId, 'rule id');
      const { GroupId, IpProtocol, FromPort = -1, ToPort = -1 } = properties;
      if (isEgress) return { physicalId: Id, attributes: { Id } };
      return { physicalId: [GroupId, IpProtocol, FromPort, ToPort].join('|'), ref: Id, attributes: { Id } };
    },

    async configure(ec2, properties) {
      if (!isEgress) return;
      const rules = rulesOf(ec2, properties);
      const live = await rules.list();
      const ours = mustExist(matching(properties, live), 'the rule');
      await rules.revoke(live.filter((each) => each !== ours && isDefault(each)));
    },

    async remove(ec2, properties, _patience, { Id }) {
      const live = await get(ec2, properties);
      // With another id and without our tag, it is a rule that someone added after ours had been revoked.
      const isForeign =
        live &&
        typeof Id === 'string' &&
        Id.startsWith('sgr-') &&
        Id !== live.SecurityGroupRuleId &&
        ownersOf(live).length === 0;
      if (live && !isForeign) await rulesOf(ec2, properties).release(OWNER, [live]);
      return done();
    },

    async read(ec2, properties) {
      const live = await get(ec2, properties);
      if (!live) return undefined;
      return { properties: toJson(asLive(properties, live)), attributes: toJson({ Id: live.SecurityGroupRuleId }) };
    },
  });
}

export const securityGroupIngress = standalone('Ingress', ingressRule.extend({ GroupId: text }).check(ONE_PEER));
export const securityGroupEgress = standalone('Egress', egressRule.extend({ GroupId: text }).check(ONE_PEER));
