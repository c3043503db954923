import type { Provider } from '../provider';
import { queue } from './queue';
import { queuePolicy } from './queue-policy';

export const providers: Provider[] = [queue, queuePolicy];
