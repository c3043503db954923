import type { Provider } from '../provider';
import { logGroup } from './log-group';

export const providers: Provider[] = [logGroup];
