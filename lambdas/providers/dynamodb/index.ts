import type { Provider } from '../provider';
import { table } from './table';

export const providers: Provider[] = [table];
