import { runOptions } from '../../lambdas/contract/request';
import type { RunResult, StackResult } from '../../lambdas/contract/results';

export function stackResult(fields: Partial<StackResult> = {}): StackResult {
  return {
    stack: 'Shop',
    region: 'us-east-1',
    status: 'succeeded',
    failures: [],
    committed: true,
    counts: { created: 1, updated: 2, deleted: 3, unchanged: 4 },
    leftovers: [],
    guesses: {},
    pretended: [],
    outputs: {},
    durationMs: 1500,
    ...fields,
  };
}

export function runResult(stacks: StackResult[], fields: Partial<RunResult> = {}, options = {}): RunResult {
  const [startedAt, finishedAt] = ['2026-01-01T00:00:00Z', '2026-01-01T00:01:05Z'];
  return {
    runId: 'r1',
    command: 'deploy',
    options: runOptions.parse(options),
    exitCode: 0,
    stacks,
    startedAt,
    finishedAt,
    ...fields,
  };
}
