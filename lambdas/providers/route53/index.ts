import type { Provider } from '../provider';
import { hostedZone } from './hosted-zone';
import { recordSet } from './record-set';

export const providers: Provider[] = [hostedZone, recordSet];
