import type { Provider } from '../provider';
import { userPool } from './user-pool';
import { userPoolClient } from './user-pool-client';

export const providers: Provider[] = [userPool, userPoolClient];
