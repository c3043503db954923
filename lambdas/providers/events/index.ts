import type { Provider } from '../provider';
import { rule } from './rule';

export const providers: Provider[] = [rule];
