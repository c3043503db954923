import type { Provider } from '../provider';
import { globalTable } from './global-table';
import { table } from './table';

export const providers: Provider[] = [table, globalTable];
