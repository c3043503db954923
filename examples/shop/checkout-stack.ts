import { join } from 'node:path';
import { CfnOutput, CustomResource, NestedStack, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Code, Function, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';

export interface CheckoutProps {
  sales: ITopic;
  /** EUR or USD. The custom resource refuses any other, which shows a rollback. */
  currency: string;
}

/** Settings in a nested stack, and a custom resource that looks up the exchange rate for them. */
export class CheckoutStack extends Stack {
  constructor(scope: Construct, id: string, { sales, currency }: CheckoutProps) {
    super(scope, id);

    const settings = new NestedStack(this, 'Settings');
    new StringParameter(settings, 'SalesTopic', { parameterName: '/shop/sales-topic', stringValue: sales.topicArn });
    const chosen = new StringParameter(settings, 'Currency', {
      parameterName: '/shop/currency',
      stringValue: currency,
    });

    const rates = new Function(this, 'Rates', {
      runtime: Runtime.NODEJS_24_X,
      handler: 'index.handler',
      code: Code.fromAsset(join(__dirname, 'rates')),
      logGroup: new LogGroup(this, 'RatesLogs', { removalPolicy: RemovalPolicy.DESTROY }),
    });
    const rate = new CustomResource(this, 'Rate', {
      serviceToken: rates.functionArn,
      resourceType: 'Custom::ExchangeRate',
      properties: { Currency: chosen.stringValue },
    });
    new CfnOutput(this, 'ExchangeRate', { value: rate.getAttString('Rate') });
  }
}
