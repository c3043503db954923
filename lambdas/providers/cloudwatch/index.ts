import type { Provider } from '../provider';
import { alarm } from './alarm';

export const providers: Provider[] = [alarm];
