import type { Provider } from '../provider';
import { policy } from './policy';
import { role } from './role';

export const providers: Provider[] = [role, policy];
