import { S3Client } from '@aws-sdk/client-s3';
import {
  DescribeExecutionCommand,
  type ExecutionListItem,
  ListExecutionsCommand,
  SFNClient,
  StartExecutionCommand,
} from '@aws-sdk/client-sfn';
import { type DecideCall, type Receipt, receipt } from '../lambdas/contract/approval';
import {
  CONTRACT_VERSION,
  type ControlPlaneInfo,
  physicalNameOf,
  scrubMachineArn,
} from '../lambdas/contract/control-plane';
import { CdkwaveError, isNamed } from '../lambdas/contract/errors';
import type { RunInput } from '../lambdas/contract/tasks';
import { type Objects, S3Objects, StateBucket } from '../lambdas/store/readers';
import { Aws } from './aws';
import type { Session } from './configuration';

const DECIDE_TRIES = 3;

/** The machines whose executions are runs. */
export type Machine = 'run' | 'scrub';
const MACHINES: Machine[] = ['run', 'scrub'];

export interface Execution {
  status: string;
  stoppedAt?: Date;
  machine?: Machine;
  input?: string;
}

/** An installed control plane: its two buckets, and the executions of its `run` and `scrub` machines. */
export class ControlPlane {
  readonly runs: Objects;
  readonly state: StateBucket;
  private readonly sfn: SFNClient;

  private constructor(
    readonly aws: Aws,
    readonly info: ControlPlaneInfo,
  ) {
    const s3 = new S3Client(aws.config(info.region));
    this.runs = new S3Objects(s3, info.runsBucket);
    this.state = new StateBucket(new S3Objects(s3, info.stateBucket), info.statePrefix);
    this.sfn = new SFNClient(aws.config(info.region));
  }

  /** `starting` is for a command that will start a run, and so needs the caller's identity too. */
  static async find({ config, host }: Session, { starting = false } = {}): Promise<ControlPlane> {
    const aws = await Aws.connect(config, host);
    const [info] = await Promise.all([aws.controlPlane(), starting && aws.identity()]);
    return new ControlPlane(aws, info);
  }

  async start(runId: string, machine: Machine = 'run'): Promise<void> {
    const input = JSON.stringify({ contract: CONTRACT_VERSION, runId } satisfies RunInput);
    try {
      await this.sfn.send(new StartExecutionCommand({ stateMachineArn: this.arnOf(machine), name: runId, input }));
    } catch (error) {
      // Run ids are unique, so this error means that the SDK repeated a call whose answer was lost.
      if (!isNamed(error, 'ExecutionAlreadyExists')) throw error;
    }
  }

  /** Has the control plane look at an answer or a cancel flag. A second look at the same one changes nothing. */
  async decide(call: DecideCall): Promise<Receipt> {
    const { InvokeCommand, LambdaClient } = await import('./lambda');
    const lambda = new LambdaClient(this.aws.config(this.info.region));
    const input = { FunctionName: physicalNameOf('decide'), Payload: JSON.stringify(call) };
    for (let tries = 0; tries < DECIDE_TRIES; tries++) {
      const { FunctionError, Payload } = await lambda.send(new InvokeCommand(input));
      if (!FunctionError) return receipt.parse(JSON.parse(Payload?.transformToString() ?? '{}'));
    }
    throw new CdkwaveError(
      'INTERNAL',
      'The control plane\'s "decide" function kept crashing; its log says why. Try again.',
    );
  }

  async execution(runId: string): Promise<Execution | undefined> {
    return (await this.executionOf('run', runId)) ?? this.executionOf('scrub', runId);
  }

  async executionOf(machine: Machine, runId: string): Promise<Execution | undefined> {
    const executionArn = `${this.arnOf(machine).replace(':stateMachine:', ':execution:')}:${runId}`;
    try {
      const {
        status = 'RUNNING',
        stopDate,
        input,
      } = await this.sfn.send(new DescribeExecutionCommand({ executionArn }));
      return { status, stoppedAt: stopDate, machine, input };
    } catch (error) {
      if (isNamed(error, 'ExecutionDoesNotExist')) return undefined;
      throw error;
    }
  }

  /** Newest first. */
  async executions(limit: number, machines = MACHINES): Promise<(ExecutionListItem & { machine: Machine })[]> {
    const lists = machines.map(async (machine) =>
      (await this.list(machine, limit)).map((each) => ({ ...each, machine })),
    );
    const found = (await Promise.all(lists)).flat();
    return found.sort((a, b) => Number(b.startDate) - Number(a.startDate)).slice(0, limit);
  }

  private arnOf(machine: Machine): string {
    return machine === 'run' ? this.info.runMachineArn : scrubMachineArn(this.info);
  }

  private async list(machine: Machine, limit: number): Promise<ExecutionListItem[]> {
    const found: ExecutionListItem[] = [];
    let nextToken: string | undefined;
    do {
      const input = { stateMachineArn: this.arnOf(machine), maxResults: limit - found.length, nextToken };
      const page = await this.sfn.send(new ListExecutionsCommand(input));
      found.push(...(page.executions ?? []));
      nextToken = page.nextToken;
    } while (nextToken && found.length < limit);
    return found;
  }
}
