import { ignoring } from '../shared/errors';
import type { RetryRules } from '../shared/steps';

/** Cognito tries out the roles for text messages, mail and analytics during the call, and may not see a new one yet. */
export const COGNITO_RETRY = {
  transient: [
    'InvalidSmsRoleTrustRelationshipException',
    'InvalidSmsRoleAccessPolicyException',
    'InvalidEmailRoleAccessPolicyException',
    { name: 'InvalidParameterException', message: /assume.*role|role.*assume/i },
    'ConcurrentModificationException',
  ],
} satisfies RetryRules;

export const PAGE_SIZE = 60;

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return ignoring(['ResourceNotFoundException'], call);
}
