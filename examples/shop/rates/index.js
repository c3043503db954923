const RATES = new Map([
  ['EUR', '1.00'],
  ['USD', '1.10'],
]);

exports.handler = async ({ RequestType, ResponseURL, ResourceProperties, StackId, RequestId, LogicalResourceId }) => {
  const Rate = RATES.get(ResourceProperties.Currency);
  const outcome =
    Rate || RequestType === 'Delete'
      ? { Status: 'SUCCESS', Data: { Rate } }
      : { Status: 'FAILED', Reason: `There is no rate for ${ResourceProperties.Currency}.` };
  const response = { ...outcome, PhysicalResourceId: 'exchange-rate', StackId, RequestId, LogicalResourceId };
  await fetch(ResponseURL, { method: 'PUT', body: Buffer.from(JSON.stringify(response)) });
};
