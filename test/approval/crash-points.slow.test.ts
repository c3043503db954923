import { takingTurns } from '../support/simulation/crash-points';
import { expectNothingLost } from '../support/simulation/promises';
import { ANY_CHANGE, family, Office } from './support';

test.each(['', 'App~Child'])('A Lambda may die at any call around a question (rejecting [%s])', async (reject) => {
  const attempt = async (at: number, die?: 'before' | 'after') => {
    const office = new Office();
    await office.deploy(family('1'));
    const first = office.calls.length;
    office.faultAt = () => office.calls.length - first === at && { die };
    const ending = await office.attended(family('2'), ANY_CHANGE, { reject });
    const verdicts = ending.events.flatMap(({ decision }) => decision?.verdict ?? []);
    const value = reject ? '1' : '2';
    expect({ at, verdicts, exitCode: ending.exitCode, crashes: office.crashes }).toEqual({
      at,
      verdicts: ['approved', reject ? 'rejected' : 'approved'],
      exitCode: reject ? 1 : 0,
      crashes: [],
    });
    expect([office.live('A')!.properties.Value, office.live('Inner', 'App~Child')!.properties.Shape]).toEqual([
      value,
      value,
    ]);
    expect(office.runs.written.filter(({ key }) => key.startsWith('decisions/'))).toHaveLength(2);
    expectNothingLost(office, [ending]);
    return office.calls.length - first;
  };
  const calls = Array.from({ length: await attempt(0) }, (_, index) => index + 1);
  for (const die of ['before', 'after'] as const) for (const at of takingTurns(calls, 4)) await attempt(at, die);
});
