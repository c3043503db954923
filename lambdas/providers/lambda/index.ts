import type { Provider } from '../provider';
import { eventSourceMapping } from './event-source-mapping';
import { lambdaFunction } from './function';
import { permission } from './permission';

export const providers: Provider[] = [lambdaFunction, permission, eventSourceMapping];
