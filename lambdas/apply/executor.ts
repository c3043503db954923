import { readPublicParameter, secretSource } from '../aws/values';
import { DEFAULT_IAM_SETTLE_SECONDS } from '../contract/control-plane';
import { own } from '../contract/json';
import { nameInApp } from '../contract/stack-words';
import { Attributes } from '../plan/attributes';
import type { Evaluator } from '../plan/evaluate';
import type { Plan } from '../plan/plan';
import { expectedSecondsOf, serviceOf } from '../providers/type-facts';
import type { Access } from './call';
import type { Phase, WaveContext } from './context';
import { earlierEventsOf } from './earlier-stacks';
import type { Journal } from './journal';
import { accessTo, attributesOf } from './load';
import { Ownership } from './ownership';
import { RoleChanges } from './role-changes';
import { Runner } from './runner';
import { walk, type Walked } from './scheduler';
import type { ResourceServices } from './services';
import type { StackJob } from './stack-job';
import type { WorkingState } from './working-state';

export interface Executor {
  contextFor(plan: Plan, more: Pick<WaveContext, 'index' | 'checkCancel'> & { strict: boolean }): WaveContext;
  /** Finishes the operations that are open, and begins none. */
  finishOpen(): Promise<Walked>;
}

/** Joins the scheduler, which says when each task may start, to the runner, which takes it to its result. */
export function executorFor(
  services: ResourceServices,
  job: StackJob,
  wave: { journal: Journal; working: WorkingState; deadline: number },
): Executor {
  const { clock, settings, clients } = services;
  const { journal, working, deadline } = wave;
  const { options } = job.run;
  const aws = clients.in(job.stack.region);
  const wait = options.fullWait ? 'full' : options.wait ? undefined : 'none';
  const access: Access = { ...accessTo(services, job.stack, secretSource(aws)), wait };
  const ownership = new Ownership(working, services, access);
  const runner = new Runner({
    access,
    journal,
    working,
    ownership,
    clock,
    callTimeoutMs: settings.callTimeoutSeconds * 1000,
    stackInApp: nameInApp(job.requested),
    timeoutsMs: options.resourceTimeoutsMs,
    roleChanges: new RoleChanges(working, earlierEventsOf(job)),
    iamSettleMs: (settings.iamSettleSeconds ?? DEFAULT_IAM_SETTLE_SECONDS) * 1000,
  });

  let tidying: Promise<void> | undefined;
  const walkPhase = async ({ graph, tasks, closed }: Phase, stopping = (): boolean => false): Promise<Walked> => {
    await (tidying ??= runner.tidyUpAfterCrash());
    const open = new Set(working.open().map(({ operation }) => operation.id));
    for (const id of open) if (!graph.has(id)) graph.set(id, []);
    // Any other node only waits, even if an operation of an earlier phase had its name.
    const isWork = (node: string): boolean => tasks.has(node) || open.has(node);
    const asSeen = <T>(node: string, outcome: T): T | 'done' =>
      outcome === 'failed' && tasks.get(node)?.mayFail ? 'done' : outcome;
    return walk({
      graph,
      clock,
      deadline,
      stopping,
      concurrency: options.concurrency,
      recorded: (node) => (isWork(node) ? asSeen(node, runner.recorded(node)) : undefined),
      advance: async (node) =>
        closed?.has(node) ? 'held' : isWork(node) ? asSeen(node, await runner.advance(node, tasks.get(node))) : 'done',
      laneOf: (node) => serviceOf(tasks.get(node)?.resourceType ?? ''),
      weightOf(node) {
        const task = tasks.get(node);
        return task ? expectedSecondsOf(task.resourceType, task.route) : 0;
      },
    });
  };
  return {
    contextFor(plan, { strict, ...more }) {
      const attributes = attributesOf(access, plan.stackId, strict, (entry) => journal.append(entry));
      const evaluator = evaluatorOf(access, working, attributes, plan);
      const { slots } = runner;
      return {
        ...more,
        services,
        job,
        plan,
        working,
        journal,
        access,
        slots,
        attributes,
        evaluator,
        clock,
        ownership,
        walk: walkPhase,
      };
    },
    finishOpen: () => walkPhase({ graph: new Map(), tasks: new Map() }),
  };
}

/** Evaluates against the stack as it stands. An SSM parameter that the plan did not fix for a reader is read anew. */
export function evaluatorOf(
  access: Access,
  working: WorkingState,
  attributes: Attributes,
  { parameterReads, publicParameters }: Pick<Plan, 'parameterReads' | 'publicParameters'>,
): Evaluator {
  return {
    valueOf: (reference, reader) =>
      attributes.valueOf(reference, working.state.resources.get(reference.address), reader),
    parameter: async (name, reader) =>
      own(own(parameterReads, reader) ?? publicParameters, name) ?? readPublicParameter(access.aws(), name),
    sealer: access.vault,
  };
}
