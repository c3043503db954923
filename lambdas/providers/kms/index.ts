import type { Provider } from '../provider';
import { alias } from './alias';
import { key } from './key';

export const providers: Provider[] = [key, alias];
