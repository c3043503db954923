import { App } from 'aws-cdk-lib';
import { RestApiStack } from './rest-api-stack';

const app = new App();
new RestApiStack(app, 'RestApi', { updated: app.node.tryGetContext('variant') === 'updated' });
