import { once } from 'node:events';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { json } from 'node:stream/consumers';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import * as z from 'zod';
import {
  physicalNameOf,
  SETTINGS_VARIABLE,
  slackSettings,
  type SlackSettings,
} from '../../../lambdas/contract/control-plane';
import { errorFields, isNamed } from '../../../lambdas/contract/errors';
import { GetFunctionConfigurationCommand, LambdaClient } from '../../lambda';
import { failed, type Finding, ok, skipped, type Subject, unchecked } from './finding';

const SLACK_API = 'https://slack.com/api';
const TIMEOUT_MS = 10_000;
const SHAPE = 'Store {"botToken": "xoxb-…", "signingSecret": "…"} in it.';
const BAD_TOKEN = ['invalid_auth', 'not_authed', 'account_inactive', 'token_revoked', 'token_expired'];

const credentials = z.object({
  botToken: z
    .string()
    .trim()
    .regex(/^[!-~]+$/),
  signingSecret: z.string().trim().min(1),
});
const reply = z.object({
  ok: z.boolean(),
  error: z
    .string()
    .regex(/^\w{1,60}$/)
    .optional()
    .catch(undefined),
});

type Wanted = Pick<SlackSettings, 'secret'> & Partial<SlackSettings>;

/** It posts nothing. The secret's value goes to Slack and nowhere else. */
export async function checkSlack(subject: Subject): Promise<Finding> {
  const { aws, target, options } = subject;
  const installed = await installedSettings(subject);
  const slack: Wanted | undefined = options.slackSecret ? { ...installed, secret: options.slackSecret } : installed;
  if (!slack) return skipped('It is not set up.');

  const secrets = new SecretsManagerClient(aws.config(target.region));
  let text: string;
  try {
    text = (await secrets.send(new GetSecretValueCommand({ SecretId: slack.secret }))).SecretString ?? '';
  } catch (error) {
    if (!isNamed(error, 'ResourceNotFoundException', 'InvalidRequestException')) throw error;
    const cause = `The secret ${slack.secret} is not in ${target.region}, or is being deleted.`;
    return failed(cause, `Create it there, or restore it. ${SHAPE}`);
  }
  const token = tokenIn(text);
  if (token === undefined) return failed(`The secret ${slack.secret} lacks "botToken" or "signingSecret".`, SHAPE);
  return checkToken(subject, slack, token);
}

/** They are in the functions' settings, however the control plane was installed. */
async function installedSettings({ aws, target, plane }: Subject): Promise<SlackSettings | undefined> {
  const info = await plane;
  if (!info || (info.logGroups && !info.logGroups.slack)) return undefined;
  const request = new GetFunctionConfigurationCommand({ FunctionName: physicalNameOf('control') });
  const { Environment } = await new LambdaClient(aws.config(target.region)).send(request);
  const text = Environment?.Variables?.[SETTINGS_VARIABLE];
  if (text === undefined) throw new Error("Lambda did not show the control function's settings.");
  return z.object({ slack: slackSettings.optional() }).parse(JSON.parse(text)).slack;
}

function tokenIn(secret: string): string | undefined {
  try {
    return credentials.parse(JSON.parse(secret)).botToken;
  } catch {
    // The parser's error quotes the secret.
    return undefined;
  }
}

async function checkToken(
  { aws }: Subject,
  { secret, channel, apiUrl = SLACK_API }: Wanted,
  token: string,
): Promise<Finding> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json; charset=utf-8' };
  const options = { method: 'POST', headers, agent: aws.agent, signal: AbortSignal.timeout(TIMEOUT_MS) };
  let response: IncomingMessage;
  try {
    const sent = (apiUrl.startsWith('https:') ? secureRequest : plainRequest)(`${apiUrl}/auth.test`, options);
    [response] = (await once(sent.end('{}'), 'response')) as [IncomingMessage];
  } catch (error) {
    return unchecked(`Slack did not answer at ${apiUrl} (${errorFields(error).code}).`, 'Check the network.');
  }
  const answer = reply.safeParse(await json(response).catch(() => undefined)).data;
  const why = answer?.error ?? `HTTP ${response.statusCode}`;
  if (BAD_TOKEN.includes(why)) {
    return failed(
      `Slack rejects the bot token (${why}).`,
      `Copy it from the app's "OAuth & Permissions" page into ${secret}.`,
    );
  }
  if (!answer?.ok) return unchecked(`Slack did not judge the bot token (${why}).`, 'Try again later.');
  const scopes = response.headers['x-oauth-scopes'];
  if (typeof scopes === 'string' && !scopes.split(/,\s*/).includes('chat:write')) {
    return failed('The bot token lacks the scope chat:write.', 'Add it to the app, and install the app again.');
  }
  const place = channel === undefined ? 'the channel' : channel;
  return ok(
    `Slack accepts the bot token. Only a question can show that the bot is in ${place}, and that the signing secret and the request URL are right.`,
  );
}
