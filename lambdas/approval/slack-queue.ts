import * as z from 'zod';
import { answerSlack, type SlackEndpoint } from './slack-endpoint';

/** What Lambda reads from the queue that stands behind the request URL in a small account. */
export const queuedClicks = z.object({
  Records: z.array(z.object({ body: z.string(), attributes: z.object({ SentTimestamp: z.coerce.number() }) })),
});

/**
 * Treats each message as the request that it was. A signature is fresh if it was so when the queue took it, however long
 * the function then had to wait. An error is left to Lambda, which delivers the message again.
 */
export async function answerQueued(endpoint: SlackEndpoint, { Records }: z.infer<typeof queuedClicks>): Promise<void> {
  for (const { body: message, attributes } of Records) {
    // Each header comes in two spellings, of which one may be empty.
    const [timestamp, lowerTimestamp, signature, lowerSignature, ...body] = message.split('\n');
    const headers = {
      'x-slack-request-timestamp': timestamp || lowerTimestamp,
      'x-slack-signature': signature || lowerSignature,
    };
    await answerSlack(endpoint, { headers, body: body.join('\n') }, attributes.SentTimestamp);
  }
}
