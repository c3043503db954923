import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { decide } from '../../cli/actions/approvals';
import { ControlPlane } from '../../cli/control-plane';
import { Host } from '../../cli/host';
import { Questions } from '../../cli/run/questions';
import { decideTask } from '../../lambdas/approval/decisions';
import type { RunEvent } from '../../lambdas/contract/events';
import { ANY_CHANGE, Office } from '../approval/support';
import { thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';
import { testSession } from './fixtures';

const STACK = { resources: { A: thing() } };

let sim: Office;
let plane: ControlPlane;

// The caller has the deployer policy alone.
beforeEach(() => {
  sim = new Office();
  const runs = sim.runs.over(async (name, effect) => {
    if (name.startsWith('put approver/')) throw refusal('AccessDenied', 'Access Denied', 403);
    return effect();
  });
  plane = {
    runs,
    info: sim.settings,
    aws: { identity: async () => ({ arn: 'arn:deployer' }) },
    decide: (call: any) => sim.clock.until(sim.call('decide', (desk) => decideTask(desk, call))),
  } as any;
  jest.spyOn(ControlPlane, 'find').mockResolvedValue(plane);
});

test("A deployer's approval is recorded as the requester's own", async () => {
  const { runId, asked, ended } = await sim.asking(STACK);
  await decide(testSession(), 'approve', runId, { plan: asked.planHash.slice(0, 12) });
  const { decision } = (await ended()).events.find((event) => event.decision)!;
  expect(decision).toMatchObject({ verdict: 'approved', standing: 'self', by: 'arn:deployer' });
});

test.each([
  ['a protected stack', { stack: 'Prod' }, 'NOT_AN_APPROVER'],
  ['another plan', { stack: 'App', plan: '0'.repeat(12) }, 'WRONG_PLAN'],
  ['a stack that has not asked', { stack: 'Other' }, 'NO_SUCH_QUESTION'],
  ['one of two questions, unnamed', {}, 'USAGE'],
])('Approving %s is refused', async (_, options, code) => {
  sim.settings.protect = [{ pattern: 'Prod', level: 'any-change' }];
  const { runId } = await sim.asking([STACK, { ...STACK, name: 'Prod' }]);
  await expect(decide(testSession(), 'approve', runId, options)).rejects.toMatchObject({ code });
  expect(sim.open()).toHaveLength(2);
});

test('A prompt holds progress back, and is taken down with no answer when the question is decided elsewhere', async () => {
  const { runId, asked } = await sim.asking(STACK, { ...ANY_CHANGE, approvalVia: 'terminal' });
  let screen = '';
  const output = { isTTY: true, write: (text: string) => (screen += text) };
  const stdin = Object.assign(new PassThrough(), { isTTY: true });
  const host = new Host({ stdin, stdout: output, stderr: output, env: {} });
  const questions = new Questions(testSession(host), plane, runId);
  const hear = (eventType: string) => (
    questions.take([{ eventType, question: asked.question } as RunEvent]),
    setImmediate()
  );

  await hear('APPROVAL_REQUESTED');
  questions.say(['progress']);
  expect(screen).toMatch(/\(y\/n\) $/);
  await hear('APPROVAL_DECIDED');
  expect(screen).toMatch(/\(y\/n\) \nprogress\n$/);
  expect([...sim.runs.objects.keys()].filter((key) => key.startsWith('self/'))).toEqual([]);
});
