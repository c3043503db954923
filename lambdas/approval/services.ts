import type { Services } from '../apply/services';
import type { Channels } from '../notices/channels';
import type { DecisionServices } from './decisions';

/** For the tasks of the control function, which also put questions and send notices. */
export interface ControlServices extends Services, DecisionServices {
  channels: Channels;
}
