import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';

/** What the other stacks share. */
export class DataStack extends Stack {
  readonly sales: Topic;
  readonly archive: Bucket;

  constructor(scope: Construct, id: string) {
    super(scope, id);
    this.sales = new Topic(this, 'Sales');
    this.archive = new Bucket(this, 'Archive', { removalPolicy: RemovalPolicy.DESTROY });
  }
}
