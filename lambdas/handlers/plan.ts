import { planTask } from '../run/plan';
import { handlerFor } from './entry';
import { resourceTask } from './resource-task';

export const handler = handlerFor({ plan: resourceTask(planTask) });
