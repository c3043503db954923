import type { Provider } from '../provider';
import { distribution } from './distribution';
import { originAccessControl } from './origin-access-control';

export const providers: Provider[] = [distribution, originAccessControl];
