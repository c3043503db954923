import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export const BOT_TOKEN = 'test-bot-token';
export const SIGNING_SECRET = 'test-signing-secret';
export const SLACK_SECRET = JSON.stringify({ botToken: BOT_TOKEN, signingSecret: SIGNING_SECRET });
export const CHANNEL = 'C0123456789';
export const APPROVER = 'U0APPROVER';

/** The methods of Slack's Web API that we call, with the limits that its reference gives. */
export class FakeSlack {
  /** Each message's versions, by its `ts`. */
  readonly messages = new Map<string, any[]>();
  readonly whispers: { user: string; text: string }[] = [];
  /** Statuses to answer the next calls with. */
  readonly faults: number[] = [];

  /** What the bot token has been granted. */
  scopes = 'chat:write';

  get latest() {
    return [...this.messages.values()].at(-1)?.at(-1);
  }

  fetch(url: string, { headers, body }: RequestInit) {
    const fault = this.faults.shift();
    if (fault) return new Response('', { status: fault, headers: { 'retry-after': '1' } });
    const authorized = (headers as any).authorization === `Bearer ${BOT_TOKEN}`;
    const answer: any = authorized
      ? this.answer(url.split('/').at(-1)!, JSON.parse(body as string))
      : { error: 'invalid_auth' };
    const json = { ok: !answer.error, ...answer };
    // A real body is read outside the virtual clock's sight.
    return Object.assign(Response.json(json, { headers: { 'x-oauth-scopes': this.scopes } }), {
      json: async () => json,
    });
  }

  async listen() {
    const server = createServer((request, response) => {
      void text(request).then(async (body) => {
        const answer = this.fetch(request.url!, { headers: request.headers as any, body });
        response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
      });
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const close = () => (server.closeAllConnections(), once(server.close(), 'close'));
    return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/api`, close };
  }

  /** The body of the request that Slack sends when someone clicks a button of the newest message. */
  click(action: string, user = APPROVER, edit: object = {}) {
    const [message] = [...this.messages.values()].at(-1)!;
    const { action_id, value } = message.blocks.at(-1).elements.find((button: any) => button.action_id === action);
    const actions = [{ action_id, value: JSON.stringify({ ...JSON.parse(value), ...edit }) }];
    const payload = { type: 'block_actions', user: { id: user }, channel: { id: CHANNEL }, message, actions };
    return new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
  }

  private answer(method: string, body: any) {
    if (method === 'auth.test') return { user: 'cdkwave', team: 'Test' };
    if (body.channel !== CHANNEL) return { error: 'channel_not_found' };
    if (method === 'chat.postEphemeral') return (this.whispers.push(body), {});
    if (body.text.length > 4000) return { error: 'msg_too_long' };
    if (body.blocks.length > 50 || !body.blocks.every(isValid)) return { error: 'invalid_blocks' };
    const ts = method === 'chat.update' ? body.ts : `1700000000.${this.messages.size + 1}`;
    if (method === 'chat.postMessage') this.messages.set(ts, []);
    return this.messages.get(ts)?.push(body) ? { channel: CHANNEL, ts } : { error: 'message_not_found' };
  }
}

function isValid({ type, text, elements }: any) {
  const within = (value: string, most: number) => value.length >= 1 && value.length <= most;
  if (type === 'section') return within(text.text, 3000);
  const isButton = (each: any) =>
    each.text.type === 'plain_text' &&
    within(each.text.text, 75) &&
    within(each.value, 2000) &&
    within(each.action_id, 255);
  return type === 'actions' && elements.length <= 25 && elements.every(isButton);
}

export function signed(body: string, nowMs: number, secret = SIGNING_SECRET) {
  const timestamp = `${Math.floor(nowMs / 1000)}`;
  const signature = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex');
  return { body, headers: { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': `v0=${signature}` } };
}
