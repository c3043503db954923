import * as z from 'zod';
import { done, type Provider } from '../provider';
import { withIdAttribute } from '../shared/ids';

/**
 * Apps use a handle as a resource that does nothing: to fill an empty stack, or to depend on. Its `Ref` is a URL for
 * signals, which only a `WaitCondition` would read, and the plan refuses those. So the URL is in a domain that never
 * resolves, and whatever sends a signal fails instead of being ignored.
 */
export const waitConditionHandle: Provider<Record<string, never>> = {
  type: 'AWS::CloudFormation::WaitConditionHandle',
  schema: z.strictObject({}),
  recovery: 'repeat',
  attributesOf: (Id) => ({ Id }),
  create: async (_context, { token }) => done(withIdAttribute('Id', `https://wait-condition-handle.invalid/${token}`)),
  update: async () => done(),
  delete: async () => done(),
  read: async (_context, { physicalId }) => ({ properties: {}, attributes: { Id: physicalId } }),
};
