import type { RunOptions } from '../../lambdas/contract/request';
import { ref } from '../support/apps';
import { type Ending, type SimulatedStack, thing } from '../support/simulation';
import { Account, exported, importOf } from '../turn/support';

export const ONCE = { askOnce: true, requireApproval: 'any-change', approvalVia: 'console' } as const;

export const single = (name: string, properties: object, rest: object = {}): SimulatedStack => ({
  name,
  resources: { A: thing(properties) },
  ...rest,
});

/** Api reads the id of what Data makes, which no preview can know. */
export const pair = (Value = '1', reader: object = {}): SimulatedStack[] => [
  single('Data', { Value }, { template: { Outputs: { Id: exported(ref('A'), 'id') } } }),
  single('Api', { Value, Needs: [importOf('id')], ...reader }),
];

export class Team extends Account {
  /** Starts a release, lets `meanwhile` happen while its question is open, and approves. Later questions stay open. */
  async approving(stacks: SimulatedStack[], meanwhile: (runId: string) => unknown, options: Partial<RunOptions> = {}) {
    const started = await this.asking(stacks, { ...ONCE, ...options });
    await meanwhile(started.runId);
    await this.answer(started.asked, 'approve', 'approver');
    await this.pass(60_000);
    return { ...started, again: this.open() };
  }
}

export const statusesOf = ({ stacks }: Ending) =>
  Object.fromEntries(
    stacks.map(({ stack, status, failures }) => [stack, [status, ...failures.map(({ code }) => code)].join(' ')]),
  );
