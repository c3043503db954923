import type { Services } from '../apply/services';
import { approveTask } from '../approval/decisions';
import type { ControlServices } from '../approval/services';
import { scrubInput } from '../contract/scrub';
import { askInput, runInput, stackCursor } from '../contract/tasks';
import { channelsOf } from '../notices/channels';
import { notifyTask } from '../notices/sweep';
import { answerTask, askTask } from '../run/ask';
import { lockTask } from '../run/lock';
import { orderTask } from '../run/order';
import { releaseTask } from '../run/release';
import { summaryTask } from '../run/summary';
import { handlerFor, OWN_CLIENT } from './entry';
import { executions } from './executions';

function control(services: Services): ControlServices {
  return { ...services, ...executions, channels: channelsOf(services.settings, OWN_CLIENT) };
}

export const handler = handlerFor({
  order: (services, input) => orderTask(services, runInput.loose().parse(input)),
  lock: (services, input) => lockTask(control(services), stackCursor.parse(input)),
  ask: (services, input) => {
    const { cursor, token } = askInput.parse(input);
    return askTask(control(services), cursor, token);
  },
  answer: (services, input) => answerTask(control(services), stackCursor.parse(input)),
  release: (services, input) => releaseTask(control(services), stackCursor.parse(input)),
  summary: (services, input) => summaryTask(services, runInput.parse(input)),
  approve: (services, input) => approveTask(control(services), input),
  notify: (services, input) => notifyTask(control(services), scrubInput.parse(input)),
});
