import { App } from 'aws-cdk-lib';
import { CheckoutStack } from './checkout-stack';
import { DataStack } from './data-stack';
import { ReportsStack } from './reports-stack';

const app = new App();
const data = new DataStack(app, 'ShopData');
new CheckoutStack(app, 'ShopCheckout', {
  sales: data.sales,
  currency: String(app.node.tryGetContext('currency') ?? 'EUR'),
});
new ReportsStack(app, 'ShopReports', { sales: data.sales, archive: data.archive });
