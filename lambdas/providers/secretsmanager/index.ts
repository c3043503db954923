import type { Provider } from '../provider';
import { secret } from './secret';

export const providers: Provider[] = [secret];
