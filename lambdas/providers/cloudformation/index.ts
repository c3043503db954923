import type { Provider } from '../provider';
import { waitConditionHandle } from './wait-condition-handle';

export const providers: Provider[] = [waitConditionHandle];
