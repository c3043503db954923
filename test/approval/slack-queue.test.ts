import { answerQueued } from '../../lambdas/approval/slack-queue';
import { signed, SIGNING_SECRET } from '../support/slack';

const SIGNED_AT = Date.parse('2026-01-01T00:00:00Z');
const value = JSON.stringify({ runId: 'r', question: '0-0', planHash: 'h' });
const payload = { type: 'block_actions', user: { id: 'U1' }, actions: [{ action_id: 'approve', value }] };

/** Whether the click got past its signature, an hour after it was signed. */
async function isLookedAt(
  spell: (timestamp: string, signature: string) => string[],
  queuedAfterMs: number,
  secret?: string,
) {
  const { body, headers } = signed(`payload=${encodeURIComponent(JSON.stringify(payload))}`, SIGNED_AT, secret);
  const lines = [...spell(headers['x-slack-request-timestamp'], headers['x-slack-signature']), body];
  const get = jest.fn();
  const endpoint = {
    approvers: ['U1'],
    runs: { get },
    clock: { now: () => SIGNED_AT + 3_600_000 },
    slack: { signingSecret: async () => SIGNING_SECRET },
  };
  const Records = [{ body: lines.join('\n'), attributes: { SentTimestamp: SIGNED_AT + queuedAfterMs } }];
  await answerQueued(endpoint as never, { Records });
  return get.mock.calls.length > 0;
}
const capitals = (timestamp: string, signature: string) => [timestamp, '', signature, ''];

test('a click that waited for an hour counts if it was fresh when it was queued, in either spelling of its headers', async () => {
  expect([
    await isLookedAt(capitals, 1000),
    await isLookedAt((...both) => both.flatMap((each) => ['', each]), 1000),
  ]).toEqual([true, true]);
});

test('one that was queued late, or is signed with another secret, is dropped', async () => {
  expect([await isLookedAt(capitals, 301_000), await isLookedAt(capitals, 1000, 'other')]).toEqual([false, false]);
});
