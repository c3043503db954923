import type { Provider } from '../provider';
import { secret } from './secret';
import { targetAttachment } from './target-attachment';

export const providers: Provider[] = [secret, targetAttachment];
