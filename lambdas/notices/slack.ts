import * as z from 'zod';
import type { Clock } from '../contract/clock';
import type { SlackSettings } from '../contract/control-plane';
import { parseJson } from '../contract/json';
import type { SlackMessage } from './blocks';

const API = 'https://slack.com/api';
const CALL_TIMEOUT_MS = 5000;
const RATE_LIMIT_TRIES = 3;
const LONGEST_RETRY_SECONDS = 10;
/** So that a rotated secret takes effect without a new deploy. */
const SECRET_KEPT_MS = 60_000;

const credentials = z.object({ botToken: z.string().trim().min(1), signingSecret: z.string().trim().min(1) });
const reply = z.object({
  ok: z.boolean(),
  error: z.string().optional(),
  channel: z.string().default(''),
  ts: z.string().default(''),
});

/** A message that has been posted. */
export interface Posted {
  channel: string;
  ts: string;
}

/** Its message is safe to show. */
export class SlackError extends Error {
  override readonly name = 'SlackError';
}

/** The few calls of Slack's Web API that we make, to the control plane's one channel. */
export class Slack {
  private known?: { credentials: z.infer<typeof credentials>; until: number };

  constructor(
    private readonly settings: Pick<SlackSettings, 'channel' | 'apiUrl'>,
    private readonly readSecret: () => Promise<string>,
    private readonly clock: Clock,
    private readonly send: typeof fetch = fetch,
  ) {}

  post(message: SlackMessage): Promise<Posted> {
    const quiet = { unfurl_links: false, unfurl_media: false };
    return this.call('chat.postMessage', { channel: this.settings.channel, ...message, ...quiet });
  }

  async update(posted: Posted, message: SlackMessage): Promise<void> {
    await this.call('chat.update', { ...posted, ...message });
  }

  /** Says something that only this user sees. It is tried once. */
  async whisper(channel: string, user: string, text: string, timeoutMs: number): Promise<void> {
    await this.call('chat.postEphemeral', { channel, user, text }, 1, timeoutMs);
  }

  async signingSecret(): Promise<string> {
    return (await this.credentials()).signingSecret;
  }

  private async call(
    method: string,
    body: object,
    tries = RATE_LIMIT_TRIES,
    timeoutMs = CALL_TIMEOUT_MS,
  ): Promise<Posted> {
    const { botToken } = await this.credentials();
    const response = await this.send(`${this.settings.apiUrl ?? API}/${method}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${botToken}`, 'content-type': 'application/json; charset=utf-8' },
      body: JSON.stringify(body),
      redirect: 'error',
      signal: AbortSignal.timeout(timeoutMs),
    }).catch(() => {
      // The error of a malformed header quotes it.
      throw new SlackError('it did not answer');
    });
    const answer = reply.safeParse(await response.json().catch(() => undefined)).data;
    const retryAfter = Number(response.headers.get('retry-after') ?? 1);
    if (response.status === 429 && tries > 1 && retryAfter <= LONGEST_RETRY_SECONDS) {
      await this.clock.sleep(retryAfter * 1000);
      return this.call(method, body, tries - 1, timeoutMs);
    }
    if (answer?.ok) return { channel: answer.channel, ts: answer.ts };
    throw new SlackError(/^\w{1,60}$/.exec(answer?.error ?? '')?.[0] ?? `HTTP ${response.status}`);
  }

  private async credentials(): Promise<z.infer<typeof credentials>> {
    if (this.known && this.clock.now() < this.known.until) return this.known.credentials;
    const text = await this.readSecret();
    try {
      this.known = { credentials: credentials.parse(parseJson(text)), until: this.clock.now() + SECRET_KEPT_MS };
    } catch {
      throw new SlackError('its secret must be JSON with "botToken" and "signingSecret"');
    }
    return this.known.credentials;
  }
}
