import type { Provider } from '../provider';
import { repository } from './repository';

export const providers: Provider[] = [repository];
