import { STSClient } from '@aws-sdk/client-sts';
import { AssumedRole } from '../aws/assumed-role';
import { waveTask } from '../run/wave';
import { handlerFor, OWN_CLIENT } from './entry';
import { resourceTask } from './resource-task';

const deployRole = new AssumedRole(new STSClient(OWN_CLIENT));

export const handler = handlerFor({
  wave: resourceTask(waveTask, ({ deployRoleArn = '' }) => deployRole.credentials(deployRoleArn)),
});
