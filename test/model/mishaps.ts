import type { Fault, OutsideCall } from '../support/simulation';
import type { Mishap } from './steps';
import type { World } from './world';

const FAULTS: Record<Mishap['what'], Fault> = {
  'dies before': { die: 'before' },
  'dies after': { die: 'after' },
  'stopped before': { die: 'before', abort: true },
  'stopped after': { die: 'after', abort: true },
  'answer lost': { answer: 'lost' },
  'runs twice': { duplicate: true, stallMs: 1500 },
  cancelled: {},
};

/** The `faultAt` of a run that is about to start. */
export function faultsOf(world: World, { what, at, nth }: Mishap): World['faultAt'] {
  const writes = world.state.written.length;
  const counts: Record<Mishap['at'], (call: OutsideCall) => boolean> = {
    call: () => true,
    change: ({ name }) => /^aws (?!Get|List|Describe)/.test(name),
    write: ({ name }) => name.startsWith('put cdkd/'),
    commit: () => world.state.written.slice(writes).some(({ body }) => body.includes('"type":"committed"')),
    mail: ({ name }) => name.includes(' responses/'),
  };
  let seen = 0;
  return (call) => {
    if (seen > nth || !counts[at](call) || seen++ !== nth) return undefined;
    if (what === 'cancelled') world.cancel(call.runId);
    return FAULTS[what];
  };
}

/** Latencies from 1 to 60 ms that follow from the seed. */
export function latencies(seed: number) {
  let state = seed + 1;
  return () => 1 + ((state = (state * 48_271) % 2_147_483_647) % 60);
}
