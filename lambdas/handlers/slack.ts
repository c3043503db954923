import { answerSlack, respond, type UrlResponse } from '../approval/slack-endpoint';
import { channelsOf } from '../notices/channels';
import { crashOf, OWN_CLIENT, ownServices } from './entry';
import { executions } from './executions';

const services = ownServices();
const { slack } = channelsOf(services.settings, OWN_CLIENT);
const approvers = services.settings.slack?.approvers ?? [];

/** Behind the function URL, which is the control plane's only public endpoint. */
export async function handler(event: unknown): Promise<UrlResponse> {
  if (!slack) return respond(404, 'Slack is not set up.');
  try {
    return await answerSlack({ ...services, ...executions, slack, approvers }, event);
  } catch (error) {
    return respond(500, crashOf(error).message);
  }
}
