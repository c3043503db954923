import { CfnOutput, Duration, RemovalPolicy, Stack, type StackProps } from 'aws-cdk-lib';
import { InstanceType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { ContainerImage, LogDriver, Secret } from 'aws-cdk-lib/aws-ecs';
import { ApplicationLoadBalancedFargateService } from 'aws-cdk-lib/aws-ecs-patterns';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import {
  Credentials,
  DatabaseInstance,
  DatabaseInstanceEngine,
  DatabaseSecret,
  PostgresEngineVersion,
} from 'aws-cdk-lib/aws-rds';
import type { Construct } from 'constructs';

export interface ServiceStackProps extends StackProps {
  /** Releases a new task definition on a second task, checks its health more often, and gives the database more room. */
  updated: boolean;
}

/** A Fargate service behind a load balancer, with a database whose password is generated and never shown. */
export class ServiceStack extends Stack {
  constructor(scope: Construct, id: string, props: ServiceStackProps) {
    super(scope, id, props);
    const { updated } = props;

    const vpc = new Vpc(this, 'Vpc', { maxAzs: 2, natGateways: 1 });

    const secret = new DatabaseSecret(this, 'Credentials', { username: 'service' });
    const database = new DatabaseInstance(this, 'Database', {
      vpc,
      engine: DatabaseInstanceEngine.postgres({ version: PostgresEngineVersion.VER_17 }),
      instanceType: new InstanceType('t4g.micro'),
      credentials: Credentials.fromSecret(secret),
      allocatedStorage: updated ? 30 : 20,
      storageEncrypted: true,
      removalPolicy: RemovalPolicy.DESTROY,
    });

    const logGroup = new LogGroup(this, 'Logs', { removalPolicy: RemovalPolicy.DESTROY });
    const web = new ApplicationLoadBalancedFargateService(this, 'Web', {
      vpc,
      desiredCount: updated ? 2 : 1,
      minHealthyPercent: 100,
      circuitBreaker: { rollback: true },
      taskImageOptions: {
        image: ContainerImage.fromRegistry('public.ecr.aws/nginx/nginx:stable'),
        environment: { DATABASE_HOST: database.dbInstanceEndpointAddress, RELEASE: updated ? '2' : '1' },
        secrets: { DATABASE_PASSWORD: Secret.fromSecretsManager(secret, 'password') },
        logDriver: LogDriver.awsLogs({ logGroup, streamPrefix: 'web' }),
      },
    });
    web.targetGroup.configureHealthCheck({ interval: Duration.seconds(updated ? 10 : 30) });
    database.connections.allowDefaultPortFrom(web.service);

    new CfnOutput(this, 'ClusterName', { value: web.cluster.clusterName });
    new CfnOutput(this, 'ServiceName', { value: web.service.serviceName });
    new CfnOutput(this, 'DatabaseId', { value: database.instanceIdentifier });
    new CfnOutput(this, 'SecretArn', { value: secret.secretArn });
  }
}
