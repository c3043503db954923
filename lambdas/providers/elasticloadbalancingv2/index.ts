import type { Provider } from '../provider';
import { listenerCertificate } from './listener-certificate';

export const providers: Provider[] = [listenerCertificate];
