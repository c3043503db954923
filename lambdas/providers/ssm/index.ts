import type { Provider } from '../provider';
import { parameter } from './parameter';

export const providers: Provider[] = [parameter];
