import { App } from 'aws-cdk-lib';
import { NetworkStack } from './network-stack';

const app = new App();
new NetworkStack(app, 'Network', { updated: app.node.tryGetContext('variant') === 'updated' });
