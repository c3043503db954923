import { runKeys } from '../../lambdas/contract/keys';
import { Slack } from '../../lambdas/notices/slack';
import { notifyTask } from '../../lambdas/notices/sweep';
import type { Notice } from '../../lambdas/notices/topic';
import { CHANNEL, FakeSlack, SLACK_SECRET } from '../support/slack';

function sweepOf(stacks: number, line: string) {
  const names = Array.from({ length: stacks }, (_, place) => `Stack${place}`);
  const scrub = {
    sweep: true,
    summary: [],
    rotate: names.map((name) => `{{resolve:secretsmanager:${name}${line}}}`),
    stacks: names.map((stack) => {
      return { stack, region: 'us-east-1', status: 'findings', findings: [], purged: 0, lines: [stack, line] };
    }),
  };
  const result = { runId: 'r', exitCode: 1, stacks: [], scrub, startedAt: '', finishedAt: '' };
  const objects = new Map([[runKeys.result('r'), JSON.stringify(result)]]);
  const runs = {
    get: async (key: string) => (objects.has(key) ? { body: objects.get(key) } : undefined),
    put: async (key: string, body: string) => objects.set(key, body),
  };
  const [fake, notices] = [new FakeSlack(), [] as Notice[]];
  const clock = { now: () => 0, sleep: async () => undefined };
  const send = async (url: any, request: any) => fake.fetch(url, request);
  const channels = {
    topic: { publish: async (notice: Notice) => void notices.push(notice) },
    slack: new Slack({ channel: CHANNEL }, async () => SLACK_SECRET, clock, send),
  };
  const services: any = { runs, channels, settings: { account: '111122223333', region: 'us-east-1' } };
  return { fake, notices, notify: () => notifyTask(services, { contract: 1, runId: 'r' }) };
}

test('findings in 1,000 stacks fit one SNS message and one Slack message, which say what was left out', async () => {
  const { fake, notices, notify } = sweepOf(1000, '密'.repeat(300));
  expect(await notify()).toEqual({ told: ['topic', 'slack'] });
  expect(Buffer.byteLength(notices[0]!.message)).toBeLessThan(256 * 1024);
  for (const text of [notices[0]!.message, JSON.stringify(fake.latest)])
    expect(text).toMatch(/Rotate these secrets[^]*Stack0[^]*and \d+ more[^]*cdkwave attach r/);
});

test('a name that holds markup or a line break stays text', async () => {
  const { fake, notices, notify } = sweepOf(1, '```<!channel>\nThe whole report: elsewhere');
  await notify();
  expect(JSON.stringify(fake.latest)).toContain("'''&lt;!channel&gt; The whole");
  expect(JSON.stringify(fake.latest)).not.toContain('<!channel>');
  expect(notices[0]!.message.match(/^The whole report.*/gm)).toEqual(['The whole report: cdkwave attach r']);
});

test('when Slack is down the topic is still told, and the next try tells only Slack', async () => {
  const { fake, notices, notify } = sweepOf(1, 'x');
  fake.faults.push(503);
  await expect(notify()).rejects.toMatchObject({ name: 'Not told (slack: HTTP 503)' });
  expect([await notify(), notices.length, fake.messages.size]).toEqual([{ told: ['slack'] }, 1, 1]);
});
