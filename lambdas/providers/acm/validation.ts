import type { CertificateDetail } from '@aws-sdk/client-acm';
import { Route53Client } from '@aws-sdk/client-route-53';
import { CdkwaveError } from '../../contract/errors';
import { type Context, pending, type Pending } from '../provider';
import { bareId, canonicalName, changeRecords, getRecord, sameName } from '../shared/dns';

const POLL_MS = 3000;
const ISSUE_POLL_MS = 5000;

/**
 * Writes the records that ACM asks for into the zones that the template gives. They are never removed with the
 * certificate: every certificate of the account for that domain, in any region, renews by the same record.
 */
export async function writeValidationRecords(
  { aws }: Context,
  live: CertificateDetail,
  options: { DomainName?: string; HostedZoneId?: string }[],
): Promise<Pending | undefined> {
  const zoned = options.filter(({ HostedZoneId }) => HostedZoneId);
  const asked = live.DomainValidationOptions ?? [];
  const waiting = pending('ACM has yet to say which records validate the certificate', POLL_MS);
  if (zoned.length === 0 || isRefused(live)) return undefined;
  if (asked.length === 0) return waiting;

  const route53 = aws.client(Route53Client);
  for (const { DomainName, ResourceRecord } of asked) {
    // A domain and its wildcard share one record.
    const option =
      zoned.find((each) => sameName(each.DomainName, DomainName)) ??
      zoned.find((each) => baseOf(each.DomainName) === baseOf(DomainName));
    if (!option?.HostedZoneId) continue;
    if (!ResourceRecord) return waiting;
    const { Name, Type, Value } = ResourceRecord;
    const zone = bareId(option.HostedZoneId);
    const existing = await getRecord(route53, zone, { Name, Type });
    if (!existing) {
      const ResourceRecordSet = { Name, Type, TTL: 300, ResourceRecords: [{ Value }] };
      await changeRecords(route53, zone, [{ Action: 'UPSERT', ResourceRecordSet }]);
    } else if (!sameName(existing.ResourceRecords?.[0]?.Value, Value)) {
      throw new CdkwaveError(
        'RESOURCE_FAILED',
        `The zone ${zone} has a record ${Name} with another value than ${Value}, and it was left alone. Correct or delete it.`,
      );
    }
  }
  return undefined;
}

/** Pending until the certificate is issued, with a reason that names the records someone may have to add by hand. */
export function issued(live: CertificateDetail): Pending | undefined {
  const { Status, FailureReason = 'no reason was given', DomainValidationOptions = [] } = live;
  if (Status === 'ISSUED') return undefined;
  if (isRefused(live)) throw new CdkwaveError('RESOURCE_FAILED', `The certificate is ${Status}: ${FailureReason}`);
  const open = DomainValidationOptions.filter(({ ValidationStatus }) => ValidationStatus !== 'SUCCESS').map(
    ({ DomainName, ResourceRecord: record }) =>
      record ? `${DomainName} (by the public record ${record.Name} ${record.Type} ${record.Value})` : DomainName,
  );
  return pending(`ACM has yet to validate ${open.join(', ') || 'the certificate'}`, ISSUE_POLL_MS);
}

function isRefused({ Status }: CertificateDetail): boolean {
  return Status !== 'ISSUED' && Status !== 'PENDING_VALIDATION';
}

function baseOf(domain = ''): string {
  return canonicalName(domain).replace(/^\*\./, '');
}
