import type { Provider } from '../provider';
import { accessKey } from './access-key';
import { instanceProfile } from './instance-profile';
import { managedPolicy } from './managed-policy';
import { policy } from './policy';
import { role } from './role';
import { user } from './user';
import { userToGroupAddition } from './user-to-group-addition';

export const providers: Provider[] = [
  role,
  policy,
  managedPolicy,
  user,
  userToGroupAddition,
  accessKey,
  instanceProfile,
];
