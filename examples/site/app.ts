import { App } from 'aws-cdk-lib';
import { SiteStack } from './site-stack';

const app = new App();
new SiteStack(app, 'Site', {
  // CloudFront takes certificates from this region only.
  env: { region: 'us-east-1' },
  zoneName: String(app.node.tryGetContext('zoneName') ?? 'site.example'),
  updated: app.node.tryGetContext('variant') === 'updated',
});
