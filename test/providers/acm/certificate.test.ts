import {
  ACMClient,
  DeleteCertificateCommand,
  DescribeCertificateCommand,
  RequestCertificateCommand,
} from '@aws-sdk/client-acm';
import { CloudFrontClient } from '@aws-sdk/client-cloudfront';
import {
  ChangeResourceRecordSetsCommand,
  ListResourceRecordSetsCommand,
  Route53Client,
} from '@aws-sdk/client-route-53';
import { mockClient } from 'aws-sdk-client-mock';
import { certificate } from '../../../lambdas/providers/acm/certificate';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const ARN = 'arn:aws:acm:us-east-1:000000000000:certificate/1';
const acm = mockClient(ACMClient);
const route53 = mockClient(Route53Client);
const cloudFront = mockClient(CloudFrontClient);

const DomainName = 'a.example';
const ResourceRecord = { Name: '_1.a.example.', Type: 'CNAME', Value: '_2.acm-validations.aws.' };
const unready = { Status: 'PENDING_VALIDATION', DomainValidationOptions: [{ DomainName }] };
const asking = { ...unready, DomainValidationOptions: [{ DomainName, ResourceRecord }] };

function shownAs(...details: object[]) {
  acm
    .on(DescribeCertificateCommand)
    .callsFake(() => ({ Certificate: details.length > 1 ? details.shift() : details[0] }));
  return new Driven(certificate, {
    DomainName,
    ValidationMethod: 'DNS',
    DomainValidationOptions: [{ DomainName, HostedZoneId: 'Z1' }],
  });
}

beforeEach(() => {
  acm.reset().resolves({ CertificateArn: ARN } as any);
  route53.reset().resolves({ ChangeInfo: { Id: 'C1' } } as any);
  cloudFront.reset();
});

test.each([
  [undefined, 4],
  ['none', 2],
] as const)('with the wait %s, its record is written once ACM names it, after %d looks in all', async (wait, looks) => {
  const thing = shownAs(unready, asking, asking, { Status: 'ISSUED' });
  thing.context.wait = wait;
  await thing.create();
  expect(inputsOf(acm, RequestCertificateCommand)[0].IdempotencyToken).toMatch(/^\w{32}$/);
  expect(inputsOf(acm, DescribeCertificateCommand)).toHaveLength(looks);
  expect(inputsOf(route53, ChangeResourceRecordSetsCommand)).toMatchObject([
    {
      HostedZoneId: 'Z1',
      ChangeBatch: { Changes: [{ ResourceRecordSet: { ResourceRecords: [{ Value: ResourceRecord.Value }] } }] },
    },
  ]);
});

test('a record with another value is not overwritten', async () => {
  route53
    .on(ListResourceRecordSetsCommand)
    .resolves({ ResourceRecordSets: [{ ...ResourceRecord, ResourceRecords: [{ Value: 'other' }] } as any] });
  await expect(shownAs(asking).create()).rejects.toThrow('it was left alone');
  expect(inputsOf(route53, ChangeResourceRecordSetsCommand)).toEqual([]);
});

test('a refused certificate fails with the reason', async () => {
  await expect(shownAs({ Status: 'FAILED', FailureReason: 'CAA_ERROR' }).create()).rejects.toThrow('FAILED: CAA_ERROR');
});

describe('the delete of a certificate that is in use', () => {
  const distribution = 'arn:aws:cloudfront::000000000000:distribution/E1';
  const inUse = refusal('ResourceInUseException');
  const deletes = () => inputsOf(acm, DeleteCertificateCommand).length;
  const usedBy = (user: string) => shownAs({ ...asking, Status: 'ISSUED', InUseBy: [user] }).create();

  test.each([
    [distribution, 1],
    ['arn:aws:elasticloadbalancing:us-east-1:000000000000:loadbalancer/web', 11],
  ])('by %s fails after %d tries, and names it', async (user, tries) => {
    acm.on(DeleteCertificateCommand).rejects(inUse);
    cloudFront.resolves({ DistributionConfig: { ViewerCertificate: { ACMCertificateArn: ARN } } } as any);
    await expect((await usedBy(user)).delete()).rejects.toThrow(`InUseBy: ${user}`);
    expect(deletes()).toBe(tries);
  });

  test('waits for ACM to forget a distribution that is gone', async () => {
    acm.on(DeleteCertificateCommand).callsFake(async () => (deletes() < 30 ? Promise.reject(inUse) : {}));
    cloudFront.rejects(refusal('NoSuchDistribution'));
    await (await usedBy(distribution)).delete();
    expect(deletes()).toBe(30);
  });
});
