import type { Settings } from '../contract/control-plane';
import { providers as acm } from './acm';
import { providers as apigateway } from './apigateway';
import { providers as apigatewayv2 } from './apigatewayv2';
import { providers as appsync } from './appsync';
import { cloudControl } from './cloud-control';
import { providers as cloudformation } from './cloudformation';
import { RecentSchemas } from './cloud-control/type-schema';
import { providers as cloudfront } from './cloudfront';
import { providers as cloudwatch } from './cloudwatch';
import { providers as cognito } from './cognito';
import { customResources } from './custom-resource';
import { providers as dynamodb } from './dynamodb';
import { providers as ec2 } from './ec2';
import { providers as ecr } from './ecr';
import { providers as elasticloadbalancingv2 } from './elasticloadbalancingv2';
import { providers as events } from './events';
import { providers as iam } from './iam';
import { providers as kms } from './kms';
import { providers as lambda } from './lambda';
import { providers as logs } from './logs';
import type { Provider } from './provider';
import { Providers } from './registry';
import { providers as route53 } from './route53';
import { providers as s3 } from './s3';
import { providers as scheduler } from './scheduler';
import { providers as secretsmanager } from './secretsmanager';
import { providers as sns } from './sns';
import { providers as sqs } from './sqs';
import { providers as ssm } from './ssm';
import { providers as stepfunctions } from './stepfunctions';

export const directProviders: Provider[] = [
  acm,
  apigateway,
  apigatewayv2,
  appsync,
  cloudformation,
  cloudfront,
  cloudwatch,
  cognito,
  dynamodb,
  ec2,
  ecr,
  elasticloadbalancingv2,
  events,
  iam,
  kms,
  lambda,
  logs,
  route53,
  s3,
  scheduler,
  secretsmanager,
  sns,
  sqs,
  ssm,
  stepfunctions,
].flat();

/** It outlives an invocation, so that a warm Lambda does not ask the registry again. */
const recentSchemas = new RecentSchemas();

/** For one invocation. */
export function allProviders(settings: Settings): Providers {
  return new Providers(directProviders, {
    cloudControl: cloudControl(recentSchemas),
    customResources: customResources(settings),
  });
}
