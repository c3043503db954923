import type { Services } from '../apply/services';
import type { StackJob } from '../apply/stack-job';
import type { Channels } from '../notices/channels';
import type { DecisionServices } from './decisions';

/** For the tasks of the control function, which also put questions and send notices. */
export interface ControlServices extends Services, DecisionServices {
  channels: Channels;
}

/** Whoever waits for an answer: a stack's job, or a run that asks once. */
export type Asker = Pick<StackJob, 'event' | 'publish' | 'isCancelled'>;
