import { callOf, describeCall, isDenied } from '../contract/calls';
import { systemClock } from '../contract/clock';
import type { Settings } from '../contract/control-plane';
import { errorFields } from '../contract/errors';
import { Slack, SlackError } from './slack';
import { snsTopic, type Topic } from './topic';

/** The ways to reach people that this control plane has. */
export interface Channels {
  topic?: Topic;
  slack?: Slack;
}

/** Makes no call. `config` is for the SDK's clients. */
export function channelsOf({ topicArn, slack }: Settings, config: object): Channels {
  const readSecret = async (): Promise<string> => {
    const { GetSecretValueCommand, SecretsManagerClient } = await import('./sdk');
    const request = new GetSecretValueCommand({ SecretId: slack?.secret });
    return (await new SecretsManagerClient(config).send(request)).SecretString ?? '';
  };
  return {
    topic: topicArn === undefined ? undefined : snsTopic(topicArn, config),
    slack: slack && new Slack(slack, readSecret, systemClock),
  };
}

/** Why a notice was not sent, in words that quote nothing of it. */
export function causeOf(error: unknown): string {
  if (error instanceof SlackError) return error.message;
  const { name = 'unknown error' } = errorFields(error);
  const call = callOf(error);
  return call ? `${isDenied(error) ? 'ACCESS_DENIED' : name} for ${describeCall(call)}` : name;
}
