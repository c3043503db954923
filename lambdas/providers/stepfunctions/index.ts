import type { Provider } from '../provider';
import { stateMachine } from './state-machine';

export const providers: Provider[] = [stateMachine];
