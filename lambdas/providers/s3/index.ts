import type { Provider } from '../provider';
import { bucket } from './bucket';
import { bucketPolicy } from './bucket-policy';

export const providers: Provider[] = [bucket, bucketPolicy];
