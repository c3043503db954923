import type { Step } from './steps';

/** Sequences that are drawn too seldom for a short run to meet them. */
export const RARE: Record<string, Step[]> = {
  'an orphan has a literal where the app now has a secret': [
    { do: 'edit', stack: 'A', at: 'R0', retain: true },
    { do: 'deploy', stack: 'A', failing: true },
    { do: 'edit', stack: 'A', at: 'R0', value: 'secret previous' },
    { do: 'deploy', stack: 'A' },
    { do: 'scrub' },
  ],
  'a thing that was gone is half made again, and rolled back': [
    { do: 'edit', stack: 'B', at: 'C0', trouble: 'quotes' },
    { do: 'take name', kind: 'bare', name: 'x' },
    { do: 'edit', stack: 'B', at: 'C0', kind: 'bare', name: 'x' },
    { do: 'import', stack: 'B', at: 'C0' },
    { do: 're-create', stack: 'B', at: 'C0' },
    { do: 'revert', stack: 'B' },
    { do: 'deploy', stack: 'B' },
  ],
  'drift is accepted after a failed update that added a secret': [
    { do: 'edit', stack: 'B', at: 'C0' },
    { do: 'deploy', stack: 'B' },
    { do: 'edit', stack: 'B', at: 'C0', value: 'secret in a text' },
    { do: 'edit', stack: 'B', at: 'C0', trouble: 'quotes' },
    { do: 'deploy', stack: 'B', noRollback: true },
    { do: 'accept', stack: 'B' },
  ],
  'a drift result quotes a password that the record had': [
    { do: 'edit', stack: 'A', at: 'R0', value: 'exposed secret' },
    { do: 'deploy', stack: 'A' },
    { do: 'plant password', stack: 'A', at: 'R0' },
    { do: 'change value', stack: 'A', at: 'R0' },
    { do: 'revert', stack: 'A' },
    { do: 'scrub', purge: true },
  ],
  'a dry run meets a garbled id': [
    { do: 'edit', stack: 'P', at: 'C0' },
    { do: 'deploy', stack: 'P' },
    { do: 'garble id', stack: 'P', at: 'C0' },
    { do: 'edit', stack: 'P', at: 'C0', trouble: 'no answer' },
    { do: 'deploy', stack: 'P', rehearsed: true },
  ],
  "a settling run is stopped between a nested stack's record and its parent's": [
    { do: 'edit', stack: 'B', at: 'R0' },
    { do: 'edit', stack: 'B', at: 'C1', value: 'secret version 1' },
    { do: 'deploy', stack: 'B', mishap: { what: 'stopped after', at: 'change', nth: 0 }, jitter: 69 },
    { do: 'deploy', stack: 'B', mishap: { what: 'stopped before', at: 'write', nth: 7 } },
    { do: 'import', stack: 'B', at: 'R0' },
  ],
  "a template puts the region's reference in Extra": [
    { do: 'edit', stack: 'B', at: 'R0', extra: 'secret region' },
    { do: 'deploy', stack: 'B' },
  ],
  "a policy's holder is deleted, and made again": [
    { do: 'edit', stack: 'A', at: 'C0', name: 'x' },
    { do: 'edit', stack: 'A', at: 'C1', kind: 'policy', on: 'C0' },
    { do: 'deploy', stack: 'A' },
    { do: 'delete', stack: 'A', at: 'C0' },
    { do: 'edit', stack: 'A', at: 'C0', value: 'secret whole' },
    { do: 'deploy', stack: 'A' },
  ],
  'a stranger changes what drift can no longer compare': [
    { do: 'edit', stack: 'P', at: 'R0', value: 'secret previous' },
    { do: 'edit', stack: 'P', at: 'R0', kind: 'application' },
    { do: 'deploy', stack: 'P' },
    { do: 'rotate' },
    { do: 'refresh', stack: 'P' },
    { do: 'change value', stack: 'P', at: 'R0' },
    { do: 'revert', stack: 'P' },
  ],
  'drift looks while a stopped run is giving a thing a secret': [
    { do: 'edit', stack: 'B', at: 'R0' },
    { do: 'deploy', stack: 'B' },
    { do: 'edit', stack: 'B', at: 'R0', value: 'secret password' },
    { do: 'deploy', stack: 'B', mishap: { what: 'stopped after', at: 'change', nth: 0 } },
    { do: 'drift', stack: 'B' },
  ],
};
