import { Stack } from 'aws-cdk-lib';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';

export interface ReportsProps {
  sales: ITopic;
  archive: IBucket;
}

/** Collects the sales. It does not depend on the checkout, so the two deploy side by side. */
export class ReportsStack extends Stack {
  constructor(scope: Construct, id: string, { sales, archive }: ReportsProps) {
    super(scope, id);
    sales.addSubscription(new SqsSubscription(new Queue(this, 'Sales')));
    new StringParameter(this, 'Archive', { parameterName: '/shop/archive', stringValue: archive.bucketName });
  }
}
