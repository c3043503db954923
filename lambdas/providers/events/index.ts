import type { Provider } from '../provider';
import { eventBus } from './event-bus';
import { rule } from './rule';

export const providers: Provider[] = [rule, eventBus];
