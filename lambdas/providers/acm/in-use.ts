import { CloudFrontClient, GetDistributionConfigCommand } from '@aws-sdk/client-cloudfront';
import { CdkwaveError } from '../../contract/errors';
import type { Json } from '../../contract/json';
import type { Context, Pending } from '../provider';
import { ignoring } from '../shared/errors';
import { Patience } from '../shared/patience';

const DELAY_MS = 3000;
/** How long to try again, by what is known of the certificate's users. */
const PATIENCE_MS = { using: 0, unknown: 30_000, released: 15 * 60_000 };

/**
 * ACM lists a certificate as in use for some time after its user has dropped it. A distribution can be checked, and is
 * waited for only if it has dropped it. Any other user gets half a minute.
 */
export async function waitForUsers(
  context: Context,
  arn: string,
  users: string[],
  checkpoint: Json | undefined,
): Promise<Pending> {
  const usages = await Promise.all(users.map((user) => usageOf(context, arn, user)));
  const longest = users.length > 0 ? Math.min(...usages.map((usage) => PATIENCE_MS[usage])) : PATIENCE_MS.unknown;
  const patience = new Patience(context.now, checkpoint);
  const reason = `The certificate is still in use (InUseBy: ${users.join(', ') || 'not shown'})`;
  if (!patience.hasWaited(longest)) return patience.wait(reason, DELAY_MS);
  throw new CdkwaveError('RESOURCE_FAILED', `${reason}. It can be deleted once InUseBy is empty.`);
}

async function usageOf({ aws, env }: Context, arn: string, user: string): Promise<keyof typeof PATIENCE_MS> {
  const prefix = `arn:${env.partition}:cloudfront::${env.account}:distribution/`;
  if (!user.startsWith(prefix)) return 'unknown';
  const command = new GetDistributionConfigCommand({ Id: user.slice(prefix.length) });
  const answer = await ignoring(['NoSuchDistribution'], aws.client(CloudFrontClient).send(command));
  return answer?.DistributionConfig?.ViewerCertificate?.ACMCertificateArn === arn ? 'using' : 'released';
}
