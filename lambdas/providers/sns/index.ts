import type { Provider } from '../provider';
import { subscription } from './subscription';
import { topic } from './topic';
import { topicPolicy } from './topic-policy';

export const providers: Provider[] = [subscription, topic, topicPolicy];
