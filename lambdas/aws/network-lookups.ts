import {
  DescribeAvailabilityZonesCommand,
  DescribeKeyPairsCommand,
  EC2Client,
  type Filter,
  paginateDescribeNetworkAcls,
  paginateDescribeSecurityGroups,
  paginateDescribeSubnets,
  paginateDescribeVpcs,
  type Tag,
} from '@aws-sdk/client-ec2';
import { CdkwaveError } from '../contract/errors';
import { own } from '../contract/json';
import type { NetworkLookups } from '../contract/lookups';
import type { Aws } from './aws';
import { explaining } from './values';

interface Described {
  id?: string;
  tags?: Tag[];
  attributes?: Record<string, () => Promise<string | undefined> | string | undefined>;
}

async function all<Page, T>(pages: AsyncIterable<Page>, items: (page: Page) => T[] | undefined): Promise<T[]> {
  const found: T[] = [];
  for await (const page of pages) found.push(...(items(page) ?? []));
  return found;
}

const where = (filters: Record<string, string>): { Filters: Filter[] } => ({
  Filters: Object.entries(filters).map(([Name, value]) => ({ Name, Values: [value] })),
});

async function zonesOf(client: EC2Client): Promise<string[]> {
  const { AvailabilityZones = [] } = await client.send(new DescribeAvailabilityZonesCommand({}));
  return AvailabilityZones.filter(({ ZoneType = 'availability-zone' }) => ZoneType === 'availability-zone')
    .flatMap(({ ZoneName }) => ZoneName ?? [])
    .sort();
}

/** What rules can ask about each AWS-specific parameter type. */
const TYPES: Record<string, (client: EC2Client) => Promise<Described[]>> = {
  'AWS::EC2::AvailabilityZone::Name': async (client) => (await zonesOf(client)).map((id) => ({ id })),
  'AWS::EC2::KeyPair::KeyName': async (client) =>
    ((await client.send(new DescribeKeyPairsCommand({}))).KeyPairs ?? []).map(({ KeyName }) => ({ id: KeyName })),
  'AWS::EC2::SecurityGroup::Id': async (client) =>
    (await all(paginateDescribeSecurityGroups({ client }, {}), (page) => page.SecurityGroups)).map(
      ({ GroupId, Tags }) => ({ id: GroupId, tags: Tags }),
    ),
  'AWS::EC2::Subnet::Id': async (client) =>
    (await all(paginateDescribeSubnets({ client }, {}), (page) => page.Subnets)).map(
      ({ SubnetId, Tags, AvailabilityZone, VpcId }) => ({
        id: SubnetId,
        tags: Tags,
        attributes: { AvailabilityZone: () => AvailabilityZone, VpcId: () => VpcId },
      }),
    ),
  'AWS::EC2::VPC::Id': async (client) =>
    (await all(paginateDescribeVpcs({ client }, {}), (page) => page.Vpcs)).map(({ VpcId = '', Tags }) => ({
      id: VpcId,
      tags: Tags,
      attributes: {
        DefaultNetworkAcl: async () =>
          (
            await all(
              paginateDescribeNetworkAcls({ client }, where({ 'vpc-id': VpcId, default: 'true' })),
              (page) => page.NetworkAcls,
            )
          )[0]?.NetworkAclId,
        DefaultSecurityGroup: async () =>
          (
            await all(
              paginateDescribeSecurityGroups({ client }, where({ 'vpc-id': VpcId, 'group-name': 'default' })),
              (page) => page.SecurityGroups,
            )
          )[0]?.GroupId,
      },
    })),
};

export function networkLookups(aws: Aws): NetworkLookups {
  const remedy = 'Check that the region is enabled, and that the plan role may describe it.';
  return {
    /** As `Fn::GetAZs` has it: only the zones with a default subnet, unless none has one. */
    async availabilityZones(region) {
      const client = aws.client(EC2Client, region);
      const defaults = all(
        paginateDescribeSubnets({ client }, where({ 'default-for-az': 'true' })),
        (page) => page.Subnets,
      );
      const [zones, subnets] = await explaining(
        `The zones of ${region}`,
        Promise.all([zonesOf(client), defaults]),
        remedy,
      );
      const usable = zones.filter((zone) => subnets.some(({ AvailabilityZone }) => AvailabilityZone === zone));
      return usable.length > 0 ? usable : zones;
    },

    async describe(type, attribute, ids) {
      const list = own(TYPES, type);
      if (!list)
        throw new CdkwaveError(
          'TEMPLATE_INVALID',
          `A rule cannot list ${type}. It can list ${Object.keys(TYPES).join(', ')}.`,
        );
      const found = (await explaining(type, list(aws.client(EC2Client)), remedy)).filter(
        ({ id = '' }) => ids?.includes(id) ?? true,
      );
      const values = found.map(async ({ id, tags = [], attributes }) => {
        if (attribute === undefined) return id;
        if (attribute.startsWith('Tags.')) return tags.find(({ Key }) => `Tags.${Key}` === attribute)?.Value;
        const read = own(attributes, attribute);
        if (!read)
          throw new CdkwaveError(
            'TEMPLATE_INVALID',
            `${type} has no attribute ${attribute} that a rule can read. Correct the name.`,
          );
        return read();
      });
      return (await Promise.all(values)).flatMap((value) => value ?? []);
    },
  };
}
