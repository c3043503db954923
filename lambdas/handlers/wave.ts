import { STSClient } from '@aws-sdk/client-sts';
import type { Services } from '../apply/services';
import { AssumedRole } from '../aws/assumed-role';
import { DISPATCH_VARIABLE, dispatchSettings, runCursor, runInput } from '../contract/tasks';
import { dispatchTask, orderTask } from '../run/dispatch';
import type { DispatchServices } from '../run/run-services';
import { waveTask } from '../run/wave';
import { crashOf, failureOf, handlerFor, type Invocation, OWN_CLIENT } from './entry';
import { executions, stackExecutions, wake } from './executions';
import { budgetOf, clientsFor, resourceServices, resourceTask } from './resource-task';

const sts = new STSClient(OWN_CLIENT);
const deployRole = new AssumedRole(sts);
const planRole = new AssumedRole(sts);

/** Whatever is planned here is planned as the plan function's role. Neither role is assumed until a call needs it. */
async function dispatching<T>(
  services: Services,
  invocation: Invocation,
  task: (services: DispatchServices) => Promise<T>,
): Promise<T> {
  const { settings } = services;
  const { planRoleArn, mostStacks } = dispatchSettings.parse(JSON.parse(process.env[DISPATCH_VARIABLE] ?? '{}'));
  const reading = clientsFor(settings, planRole.credentials(planRoleArn));
  const changing = clientsFor(settings, deployRole.credentials(settings.deployRoleArn ?? ''));
  try {
    return await task({
      ...services,
      mostStacks,
      budgetMs: budgetOf(invocation),
      logCrash: (error) => void crashOf(error, failureOf(error, invocation, settings)),
      statusOf: executions.statusOf,
      stacks: stackExecutions(settings),
      servicesFor: (name) => resourceServices(services, name === 'wave' ? changing : reading, invocation),
    });
  } finally {
    reading.close();
    changing.close();
  }
}

export const handler = handlerFor({
  order: (services, input, invocation) =>
    dispatching(services, invocation, (own) => orderTask(own, runInput.loose().parse(input))),
  dispatch: (services, input, invocation) =>
    dispatching(services, invocation, (own) => dispatchTask(own, runCursor.parse(input))),
  wave: resourceTask(
    (services, cursor) => waveTask({ ...services, wake }, cursor),
    ({ deployRoleArn = '' }) => deployRole.credentials(deployRoleArn),
  ),
});
