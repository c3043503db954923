import {
  AddListenerCertificatesCommand,
  ElasticLoadBalancingV2Client as Client,
  paginateDescribeListenerCertificates,
  RemoveListenerCertificatesCommand,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import * as z from 'zod';
import { isNamed } from '../../contract/errors';
import type { Context } from '../provider';
import { ignoring } from '../shared/errors';
import { memberships } from '../shared/memberships';
import { listAll } from '../shared/pages';
import { text } from '../shared/schema';

const schema = z.strictObject({ ListenerArn: text, Certificates: z.array(z.strictObject({ CertificateArn: text })) });

const NO_LISTENER = 'ListenerNotFoundException';

export const listenerCertificate = memberships<z.infer<typeof schema>>({
  type: 'AWS::ElasticLoadBalancingV2::ListenerCertificate',
  schema,
  // A listener or a certificate that was made a moment ago.
  retry: { transient: [NO_LISTENER, 'CertificateNotFoundException'] },
  holderOf: ({ ListenerArn }) => ListenerArn,
  membersOf: ({ Certificates }) => Certificates.map(({ CertificateArn }) => CertificateArn),
  propertiesOf: (ListenerArn, arns) => ({
    ListenerArn,
    Certificates: arns.map((CertificateArn) => ({ CertificateArn })),
  }),
  slot: (listener, certificate) => `listener-certificate:${listener}|${certificate}`,
  among,

  add: ({ aws }, ListenerArn, CertificateArn) =>
    aws.client(Client).send(new AddListenerCertificatesCommand({ ListenerArn, Certificates: [{ CertificateArn }] })),

  async remove(context, ListenerArn, CertificateArn) {
    const command = new RemoveListenerCertificatesCommand({ ListenerArn, Certificates: [{ CertificateArn }] });
    await ignoring([NO_LISTENER], context.aws.client(Client).send(command)).catch(async (error: unknown) => {
      // The listener's default cannot be removed. If the certificate is only that, there is nothing to do.
      if (!isNamed(error, 'OperationNotPermittedException')) throw error;
      if ((await among(context, ListenerArn, [CertificateArn])).length > 0) throw error;
    });
  },
});

/** The default certificate is the listener's own. One that is also on its list is shown twice. */
async function among({ aws }: Context, ListenerArn: string, arns: string[]): Promise<string[]> {
  const pages = paginateDescribeListenerCertificates({ client: aws.client(Client) }, { ListenerArn });
  const live = await ignoring(
    [NO_LISTENER],
    listAll(pages, (page) => page.Certificates),
  );
  return arns.filter((arn) => live?.some(({ CertificateArn, IsDefault }) => CertificateArn === arn && !IsDefault));
}
