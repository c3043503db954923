import {
  APIGatewayClient,
  CreateDeploymentCommand,
  DeleteDeploymentCommand,
  type Deployment,
  GetDeploymentCommand,
  GetDeploymentsCommand,
  GetStagesCommand,
  UpdateDeploymentCommand,
} from '@aws-sdk/client-api-gateway';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { type Made, pending, type Pending, type Provider } from '../provider';
import {
  findInPages,
  gatewayCall,
  gatewaySubsteps,
  hasMark,
  MARK,
  marked,
  PAGE_SIZE,
  unlessMissing,
  unmarked,
} from '../shared/api-gateway';
import { asDeclared } from '../shared/as-declared';
import { matchesError } from '../shared/errors';
import { idLike, PLAIN, withIdAttribute } from '../shared/ids';
import { changed } from '../shared/properties';
import { text } from '../shared/schema';

const schema = z.strictObject({ RestApiId: text, Description: text.optional() });
type Properties = z.infer<typeof schema>;

const IN_USE = { name: 'BadRequestException', message: /Active stages pointing to this deployment/i };

export const deployment: Provider<Properties> = {
  type: 'AWS::ApiGateway::Deployment',
  schema,
  recovery: 'name',
  naming: MARK,
  isId: idLike(PLAIN, 'DeploymentId'),
  attributesOf: (DeploymentId) => ({ DeploymentId }),

  async find({ aws }, { name, properties: { RestApiId: restApiId } }) {
    const gateway = aws.client(APIGatewayClient);
    const live = await findInPages(
      (position) => gateway.send(new GetDeploymentsCommand({ restApiId, position, limit: PAGE_SIZE })),
      ({ description }) => hasMark(description, name),
    );
    return live && madeOf(live);
  },

  create: ({ aws, now }, { name, properties: { RestApiId: restApiId, Description }, checkpoint }) =>
    gatewayCall(now, checkpoint, async () => {
      const command = new CreateDeploymentCommand({ restApiId, description: marked(Description, name) });
      return madeOf(await aws.client(APIGatewayClient).send(command));
    }),

  update({ aws, now }, request) {
    const command = new UpdateDeploymentCommand({
      restApiId: request.properties.RestApiId,
      deploymentId: request.physicalId,
      patchOperations: [{ op: 'replace', path: '/description', value: request.properties.Description ?? '' }],
    });
    const describe = (): Promise<unknown> => aws.client(APIGatewayClient).send(command);
    return gatewaySubsteps(now, request.checkpoint, changed(request, 'Description') && describe);
  },

  delete({ aws, now }, { physicalId: deploymentId, properties: { RestApiId: restApiId }, checkpoint }) {
    const gateway = aws.client(APIGatewayClient);
    return gatewaySubsteps(now, checkpoint, () =>
      unlessMissing(gateway.send(new DeleteDeploymentCommand({ restApiId, deploymentId }))).catch((error: unknown) => {
        if (!matchesError(error, [IN_USE])) throw error;
        return whileInUse(gateway, restApiId, deploymentId);
      }),
    );
  },

  async read({ aws }, { physicalId: deploymentId, properties }) {
    const command = new GetDeploymentCommand({ restApiId: properties.RestApiId, deploymentId });
    const live = await unlessMissing(aws.client(APIGatewayClient).send(command));
    if (!live) return undefined;
    return {
      properties: asDeclared({ ...properties, Description: unmarked(live.description) }, properties),
      attributes: madeOf(live).attributes,
    };
  },
};

function madeOf({ id }: Deployment): Made {
  return withIdAttribute('DeploymentId', id);
}

/** Fails if a stage still serves the deployment. If none does, AWS's error was out of date, and the delete waits. */
async function whileInUse(gateway: APIGatewayClient, restApiId: string, id: string): Promise<Pending> {
  const { item: stages = [] } = await gateway.send(new GetStagesCommand({ restApiId }));
  const serving = stages.filter((stage) => stage.deploymentId === id || stage.canarySettings?.deploymentId === id);
  if (serving.length === 0) return pending('A stage was still serving the deployment', 2000);
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `Deployment ${id} of API ${restApiId} is still served by stage ${serving.map((each) => each.stageName).join(', ')}. ` +
      'Point that stage at another deployment or delete it, then run again.',
  );
}
