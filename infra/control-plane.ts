import { Stack } from 'aws-cdk-lib';
import type { IManagedPolicy } from 'aws-cdk-lib/aws-iam';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { CONTRACT_VERSION, CONTROL_PLANE_PARAMETER, type ControlPlaneInfo } from '../lambdas/contract/control-plane';
import { version } from '../package.json';
import { deployerPolicy } from './deployer-policy';
import { lambdaFunctions, logGroups } from './functions';
import { stateMachines } from './machines';
import { type ControlPlaneProps, parseOptions } from './options';
import { Roles } from './roles';
import { Storage } from './storage';

/** Everything that runs in the user's account. A region holds one, and it deploys to every region of the account. */
export class ControlPlane extends Construct {
  /** Attach it to the roles that run the CLI. */
  readonly deployerPolicy: IManagedPolicy;
  /** What the CLI reads from `CONTROL_PLANE_PARAMETER`. */
  readonly info: ControlPlaneInfo;

  constructor(scope: Construct, id: string, props: ControlPlaneProps = {}) {
    super(scope, id);
    const options = parseOptions(props);
    const stack = Stack.of(this);

    const storage = new Storage(this, 'Storage', options);
    const shared = {
      account: stack.account,
      region: stack.region,
      stateBucket: storage.state.bucketName,
      statePrefix: storage.statePrefix,
      runsBucket: storage.runs.bucketName,
      keyArn: storage.key.keyArn,
    };

    const logs = logGroups(this);
    const roles = new Roles(this, 'Roles', storage, logs);
    const { callTimeoutSeconds, emulatorUrl, via } = options;
    const settings = { ...shared, callTimeoutSeconds, emulatorUrl };
    const machines = stateMachines(this, lambdaFunctions(this, { roles, logs, settings, via }));
    this.deployerPolicy = deployerPolicy(this, storage);

    this.info = {
      ...shared,
      contract: CONTRACT_VERSION,
      version,
      runMachineArn: machines.run.stateMachineArn,
      stackMachineArn: machines.stack.stateMachineArn,
    };
    new StringParameter(this, 'Info', {
      parameterName: CONTROL_PLANE_PARAMETER,
      description: 'Tells the cdkwave CLI where its control plane is.',
      stringValue: stack.toJsonString(this.info),
    });
  }
}
