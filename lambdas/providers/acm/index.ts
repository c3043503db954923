import type { Provider } from '../provider';
import { certificate } from './certificate';

export const providers: Provider[] = [certificate];
