import { CreateQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { Driven } from '../support/provider';

export const tags = (values: Record<string, string>) => Object.entries(values).map(([Key, Value]) => ({ Key, Value }));
export const allow = (Action: string, more: object = { Resource: '*' }) => ({
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Action, ...more }],
});
export const trust = (Service: string) => allow('sts:AssumeRole', { Principal: { Service } });
export const live = async (thing: Driven) => (await thing.read())!.properties;
export const queue = async (QueueName: string) => {
  await new SQSClient({}).send(new CreateQueueCommand({ QueueName }));
  return `arn:aws:sqs:us-east-1:000000000000:${QueueName}`;
};

export async function expectDeletable(thing: Driven) {
  await thing.delete();
  expect(await thing.read()).toBeUndefined();
  await thing.delete();
}
