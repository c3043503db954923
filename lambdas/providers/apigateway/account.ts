import { APIGatewayClient, GetAccountCommand, UpdateAccountCommand } from '@aws-sdk/client-api-gateway';
import { IAMClient, ListAttachedRolePoliciesCommand, ListRolePoliciesCommand } from '@aws-sdk/client-iam';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import type { Context, Live, Provider } from '../provider';
import { gatewayCall, gatewaySubsteps } from '../shared/api-gateway';
import { ignoring } from '../shared/errors';
import { text } from '../shared/schema';

const schema = z.strictObject({ CloudWatchRoleArn: text.optional() });
type Properties = z.infer<typeof schema>;

const Id = 'ApiGatewayAccount';
const STOCK_POLICY = /:iam::aws:policy\/service-role\/AmazonAPIGatewayPushToCloudWatchLogs$/;
/** The logical id that the CDK gives the role, or the random end of a name that was too long to keep it. */
const GENERATED_NAME = /CloudWatchRole[0-9A-F]{8}|-(?![a-z]+$)[A-Za-z0-9]{12,13}$/;

/**
 * The role with which API Gateway writes logs is one setting for a whole region. The CDK sets it from every API, each
 * time to a standard ("stock") role of its own. Those roles are all alike, so one that another stack set is accepted in
 * place of ours. Another owner's role is never replaced or cleared.
 */
export const account: Provider<Properties> = {
  type: 'AWS::ApiGateway::Account',
  schema,
  recovery: 'repeat',
  attributesOf: () => ({ Id }),

  create: (context, { stackId, properties, checkpoint }) =>
    gatewayCall(context.now, checkpoint, async () => {
      await changeRole(context, stackId, undefined, properties.CloudWatchRoleArn);
      return { physicalId: Id, attributes: { Id } };
    }),

  update: (context, { stackId, previous, properties, checkpoint }) =>
    gatewaySubsteps(context.now, checkpoint, () =>
      changeRole(context, stackId, previous.CloudWatchRoleArn, properties.CloudWatchRoleArn),
    ),

  delete: (context, { stackId, properties, checkpoint }) =>
    gatewaySubsteps(context.now, checkpoint, () =>
      changeRole(context, stackId, properties.CloudWatchRoleArn, undefined),
    ),

  async read(context, { properties: { CloudWatchRoleArn: declared } }): Promise<Live | undefined> {
    if (!declared) return { properties: {}, attributes: { Id } };
    const current = await currentRole(context);
    if (!current) return undefined;
    const standsIn = current !== declared && (await classifyRole(context, current)) === 'stock';
    const same = standsIn && (await classifyRole(context, declared)) === 'stock';
    return { properties: { CloudWatchRoleArn: same ? declared : current }, attributes: { Id } };
  },
};

async function currentRole({ aws }: Context): Promise<string> {
  return (await aws.client(APIGatewayClient).send(new GetAccountCommand({}))).cloudwatchRoleArn ?? '';
}

async function changeRole(context: Context, stackId: string, ours: string | undefined, wanted = ''): Promise<void> {
  const current = await currentRole(context);
  if (current === wanted || (!wanted && current !== ours)) return;
  const kind = current && current !== ours ? await classifyRole(context, current) : undefined;
  if (kind === 'chosen' || (kind === 'stock' && !isNamedAfter(stackId, current))) {
    if (kind === 'stock' && (await classifyRole(context, wanted)) === 'stock') return;
    throw new CdkwaveError(
      'NAME_TAKEN',
      `API Gateway writes all its logs in ${context.env.region} as ${current}, which this stack did not set, so it was left alone. ` +
        'Give the API "cloudWatchRole: false" to go on using that role, or clear it in the settings of API Gateway.',
    );
  }
  const command = new UpdateAccountCommand({
    patchOperations: [{ op: 'replace', path: '/cloudwatchRoleArn', value: wanted }],
  });
  await context.aws.client(APIGatewayClient).send(command);
}

/** Whether the role's name was generated for this stack, as for another of its APIs or an earlier one. */
function isNamedAfter(stackId: string, arn: string): boolean {
  const [, stack = ''] = stackId.split('/');
  return arn.slice(arn.lastIndexOf('/') + 1).startsWith(`${stack}-`);
}

async function classifyRole({ aws, env }: Context, arn: string): Promise<'gone' | 'stock' | 'chosen'> {
  if (arn.split(':')[4] !== env.account) return 'chosen';
  const iam = aws.client(IAMClient);
  const RoleName = arn.slice(arn.lastIndexOf('/') + 1);
  const policies = await ignoring(
    ['NoSuchEntityException'],
    Promise.all([
      iam.send(new ListAttachedRolePoliciesCommand({ RoleName })),
      iam.send(new ListRolePoliciesCommand({ RoleName })),
    ]),
  );
  if (!policies) return 'gone';
  const [{ AttachedPolicies: [first, ...others] = [] }, { PolicyNames = [] }] = policies;
  const isPlain = STOCK_POLICY.test(first?.PolicyArn ?? '') && others.length + PolicyNames.length === 0;
  return isPlain && GENERATED_NAME.test(RoleName) ? 'stock' : 'chosen';
}
