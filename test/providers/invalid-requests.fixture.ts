// Run by test/support/requests/judge.integration.test.ts, in a jest of its own. Its tests pass, and the run must not.
import { DeleteRoleCommand, IAMClient } from '@aws-sdk/client-iam';
import { mockClient } from 'aws-sdk-client-mock';
import { Clients } from '../../lambdas/aws/clients';
import { sendingInvalidRequests } from '../support/requests/record';

mockClient(IAMClient).resolves({});
const iam = new Clients({ callTimeoutMs: 1000 }).in('us-east-1').client(IAMClient);
const remove = (RoleName: string) => iam.send(new DeleteRoleCommand({ RoleName }));

test.each([
  ['a valid name', () => remove('app')],
  ['a name that is wrong on purpose', () => sendingInvalidRequests(() => remove('on purpose'), ['pattern'])],
  ['a name with a space', () => remove('my role')],
])('%s', async (_, send) => {
  expect(await send()).toEqual({});
});
