import type { Access } from '../apply/call';
import type { Phase } from '../apply/context';
import type { Course } from '../apply/course';
import type { Journal } from '../apply/journal';
import type { Ledger } from '../apply/ledger';
import { Ownership } from '../apply/ownership';
import { Runner } from '../apply/runner';
import { walk, type Walked } from '../apply/scheduler';
import { publicParameters, secretSource } from '../aws/values';
import { own } from '../contract/json';
import type { Plan } from '../plan/plan';
import type { ResourceServices } from './services';
import type { StackJob } from './stack-job';
import { accessTo, attributesOf } from './standing';

/** Rough seconds that an operation takes, to tell which path is longest. */
const WEIGHTS: Record<string, number> = {
  'AWS::DynamoDB::Table': 10,
  'AWS::Lambda::Function': 8,
  'AWS::Lambda::EventSourceMapping': 10,
  'AWS::S3::Bucket': 2,
};
const CLOUD_CONTROL_WEIGHT = 10;

interface Driver {
  courseFor(plan: Plan): Omit<Course, 'index' | 'checkCancel'>;
  /** Finishes the operations that are open, and begins none. */
  finishOpen(): Promise<number | undefined>;
}

/** Puts the scheduler, the runner and the evaluator together for one wave. */
export function driverFor(
  services: ResourceServices,
  job: StackJob,
  wave: { journal: Journal; ledger: Ledger; deadline: number },
): Driver {
  const { clock, settings, clients } = services;
  const { journal, ledger, deadline } = wave;
  const { options } = job.run;
  const aws = clients.in(job.stack.region);
  const wait = options.fullWait ? 'full' : options.wait ? undefined : 'none';
  const access: Access = { ...accessTo(services, job.stack, secretSource(aws)), wait };
  const ownership = new Ownership(ledger, services, access);
  const runner = new Runner({
    access,
    journal,
    ledger,
    ownership,
    clock,
    callTimeoutMs: settings.callTimeoutSeconds * 1000,
    timeoutsMs: options.resourceTimeoutsMs,
  });

  let tidying: Promise<void> | undefined;
  const walkPhase = async ({ graph, tasks, closed }: Phase, stopping = (): boolean => false): Promise<Walked> => {
    await (tidying ??= runner.tidyUpAfterCrash());
    const open = new Set(ledger.open().map(({ operation }) => operation.id));
    for (const id of open) if (!graph.has(id)) graph.set(id, []);
    // Any other node only waits, even if an operation of an earlier phase had its name.
    const isWork = (node: string): boolean => tasks.has(node) || open.has(node);
    return walk({
      graph,
      clock,
      deadline,
      stopping,
      concurrency: options.concurrency,
      recorded: (node) => (isWork(node) ? runner.recorded(node) : undefined),
      advance: async (node) =>
        closed?.has(node) ? 'held' : isWork(node) ? runner.advance(node, tasks.get(node)) : 'done',
      laneOf: (node) => tasks.get(node)?.resourceType.split('::')[1],
      weightOf(node) {
        const task = tasks.get(node);
        return !task ? 0 : task.route === 'cc-api' ? CLOUD_CONTROL_WEIGHT : (own(WEIGHTS, task.resourceType) ?? 1);
      },
    });
  };
  return {
    courseFor(plan) {
      // What an import records is taken for the truth, so it guesses nothing.
      const strict = options.strictGetatt || plan.command === 'import';
      const attributes = attributesOf(access, plan.stackId, strict, (entry) => journal.append(entry));
      const evaluator = evaluatorOf(access, ledger, attributes, plan.publicParameters);
      const { slots } = runner;
      return { plan, ledger, journal, access, slots, attributes, evaluator, clock, ownership, walk: walkPhase };
    },
    async finishOpen() {
      const walked = await walkPhase({ graph: new Map(), tasks: new Map() });
      return walked.status === 'paused' ? walked.resumeAt : undefined;
    },
  };
}

/** Evaluates against the stack as it stands, with the parameters that the plan looked up. */
export function evaluatorOf(
  access: Access,
  ledger: Ledger,
  attributes: Course['attributes'],
  pinned: Plan['publicParameters'],
): Course['evaluator'] {
  const lookUp = publicParameters(access.aws());
  return {
    valueOf: (reference, reader) =>
      attributes.valueOf(reference, ledger.state.resources.get(reference.address), reader),
    parameter: async (name) => own(pinned, name) ?? lookUp(name),
    sealer: access.vault,
  };
}
