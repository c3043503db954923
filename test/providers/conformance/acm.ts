import { ListResourceRecordSetsCommand, Route53Client } from '@aws-sdk/client-route-53';
import { make, type Row, TAGS } from '../../support/conformance';

export const rows: Row[] = [
  {
    type: 'AWS::CertificateManager::Certificate',
    async setUp() {
      const DomainName = 'secure.example';
      const HostedZoneId = (await make('AWS::Route53::HostedZone', { Name: DomainName })).Ref;
      return {
        create: {
          DomainName,
          SubjectAlternativeNames: [`*.${DomainName}`],
          ValidationMethod: 'DNS',
          DomainValidationOptions: [{ DomainName, HostedZoneId }],
          Tags: TAGS.create,
        },
        async check() {
          const answer = await new Route53Client().send(new ListResourceRecordSetsCommand({ HostedZoneId }));
          expect(answer.ResourceRecordSets!.filter(({ Type }) => Type === 'CNAME')).toHaveLength(1);
        },
        update: { CertificateTransparencyLoggingPreference: 'DISABLED', Tags: TAGS.update },
        reverted: { CertificateTransparencyLoggingPreference: 'ENABLED' },
        remove: { CertificateTransparencyLoggingPreference: 'ENABLED', Tags: undefined },
      };
    },
  },
];
