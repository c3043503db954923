import { App } from 'aws-cdk-lib';
import { OrdersStack } from './orders-stack';

const app = new App();
new OrdersStack(app, 'Orders', { retentionDays: Number(app.node.tryGetContext('retentionDays') ?? 4) });
