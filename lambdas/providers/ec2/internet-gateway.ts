import {
  CreateInternetGatewayCommand,
  DeleteInternetGatewayCommand,
  DescribeInternetGatewaysCommand,
  type EC2Client,
  type Filter,
  type InternetGateway,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import type { Made } from '../provider';
import { present } from '../shared/errors';
import { idLike, prefixed, withIdAttribute } from '../shared/ids';
import { Patience } from '../shared/patience';
import { tagList } from '../shared/schema';
import { deleteOrWait } from './blockers';
import { tagged } from './tagged';

const schema = z.strictObject({ Tags: tagList.optional() });

export const internetGateway = tagged<z.infer<typeof schema>, InternetGateway>({
  type: 'AWS::EC2::InternetGateway',
  schema,
  resourceType: 'internet-gateway',
  isId: idLike(prefixed('igw'), 'InternetGatewayId'),
  attributesOf: (InternetGatewayId) => ({ InternetGatewayId }),
  describe: describeGateways,
  madeOf,

  async create(ec2, _request, TagSpecifications) {
    const answer = await ec2.send(new CreateInternetGatewayCommand({ TagSpecifications }));
    return madeOf(present(answer.InternetGateway, 'gateway'));
  },

  delete: (ec2, InternetGatewayId, { now, checkpoint }) =>
    deleteOrWait(
      new Patience(now, checkpoint),
      ec2.send(new DeleteInternetGatewayCommand({ InternetGatewayId })),
      async () => {
        const [gateway] = (await describeGateways(ec2, [InternetGatewayId])) ?? [];
        return (gateway?.Attachments ?? []).map(({ VpcId }) => ({ name: `its attachment to ${VpcId}` }));
      },
    ),

  read: () => ({}),
});

export async function describeGateways(
  ec2: EC2Client,
  InternetGatewayIds?: string[],
  Filters?: Filter[],
): Promise<InternetGateway[] | undefined> {
  return (await ec2.send(new DescribeInternetGatewaysCommand({ InternetGatewayIds, Filters }))).InternetGateways;
}

function madeOf(live: InternetGateway): Made {
  return withIdAttribute('InternetGatewayId', live.InternetGatewayId);
}
