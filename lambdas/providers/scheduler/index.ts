import type { Provider } from '../provider';
import { schedule } from './schedule';

export const providers: Provider[] = [schedule];
