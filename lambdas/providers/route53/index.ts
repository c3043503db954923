import type { Provider } from '../provider';
import { hostedZone } from './hosted-zone';
import { recordSet } from './record-set';
import { recordSetGroup } from './record-set-group';

export const providers: Provider[] = [hostedZone, recordSet, recordSetGroup];
