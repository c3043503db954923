import type { Settings } from '../contract/control-plane';
import { cloudControl } from './cloud-control';
import { customResources } from './custom-resource';
import { providers as dynamodb } from './dynamodb';
import { providers as events } from './events';
import { providers as iam } from './iam';
import { providers as lambda } from './lambda';
import { providers as logs } from './logs';
import type { Provider } from './provider';
import { Providers } from './registry';
import { providers as s3 } from './s3';
import { providers as secretsmanager } from './secretsmanager';
import { providers as sns } from './sns';
import { providers as sqs } from './sqs';
import { providers as ssm } from './ssm';
import { providers as stepfunctions } from './stepfunctions';

export const directProviders: Provider[] = [
  dynamodb,
  events,
  iam,
  lambda,
  logs,
  s3,
  secretsmanager,
  sns,
  sqs,
  ssm,
  stepfunctions,
].flat();

/** For one invocation. */
export function allProviders(settings: Settings): Providers {
  return new Providers(directProviders, {
    cloudControl: cloudControl(settings),
    customResources: customResources(settings),
  });
}
