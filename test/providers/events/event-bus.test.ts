import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { mockClient } from 'aws-sdk-client-mock';
import { eventBus } from '../../../lambdas/providers/events/event-bus';
import { Driven } from '../../support/provider';
import { writesOf } from '../writes';

test('a bus keeps its key through another change, and loses its key and its own statements when they go', async () => {
  const events = mockClient(EventBridgeClient).resolves({});
  const Policy = { Statement: [{ Sid: 'ours' }] };
  const thing = await new Driven(eventBus, { Name: 'b', KmsKeyIdentifier: 'key', Policy }).create();
  await thing.update({ ...thing.properties, Description: 'new' });
  await thing.update({ Name: 'b' });
  expect(writesOf(events)).toEqual([
    ['CreateEventBus', { Name: 'b', KmsKeyIdentifier: 'key' }],
    ['PutPermission', { EventBusName: 'b', Policy: JSON.stringify(Policy) }],
    ['UpdateEventBus', { Name: 'b', KmsKeyIdentifier: 'key', Description: 'new' }],
    ['UpdateEventBus', { Name: 'b', Description: '' }],
    ['RemovePermission', { EventBusName: 'b', StatementId: 'ours' }],
  ]);
});
