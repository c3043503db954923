import {
  type Change,
  ChangeResourceRecordSetsCommand,
  type HostedZone,
  ListHostedZonesByNameCommand,
  type ListHostedZonesByNameRequest,
  ListResourceRecordSetsCommand,
  type ListResourceRecordSetsRequest,
  type ResourceRecordSet,
  type Route53Client,
} from '@aws-sdk/client-route-53';
import { ignoring, present } from './errors';

export const NO_ZONE = ['NoSuchHostedZone'];
export const ZONE_BUSY = 'ConcurrentModification';

/** Route 53 answers in lower case, with a final dot, and with characters such as `*` as octal escapes. */
export function canonicalName(name: string): string {
  const plain = name.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
  return plain.toLowerCase().replace(/\.$/, '');
}

export function sameName(a = '', b = ''): boolean {
  return canonicalName(a) === canonicalName(b);
}

/** The template's spelling of a name, if it is the one that Route 53 has. */
export function nameAs(declared: string | undefined, live: string | undefined): string | undefined {
  return sameName(declared, live) ? declared : live;
}

/** Without the `/hostedzone/` or `/change/` that answers put before it. */
export function bareId(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}

export async function zonesNamed(route53: Route53Client, name: string): Promise<HostedZone[]> {
  const zones: HostedZone[] = [];
  for (let from: ListHostedZonesByNameRequest = { DNSName: canonicalName(name) }; ;) {
    const page = await route53.send(new ListHostedZonesByNameCommand(from));
    zones.push(...(page.HostedZones ?? []).filter((zone) => sameName(zone.Name, name)));
    if (!page.IsTruncated || !sameName(page.NextDNSName, name)) return zones;
    from = { DNSName: page.NextDNSName, HostedZoneId: page.NextHostedZoneId };
  }
}

export type RecordKey = Pick<ResourceRecordSet, 'Name' | 'Type' | 'SetIdentifier'>;

/** Undefined also when the zone is gone. */
export async function getRecord(
  route53: Route53Client,
  HostedZoneId: string,
  { Name, Type, SetIdentifier }: RecordKey,
): Promise<ResourceRecordSet | undefined> {
  let from: Partial<ListResourceRecordSetsRequest> = { StartRecordName: Name?.toLowerCase(), StartRecordType: Type };
  for (;;) {
    const command = new ListResourceRecordSetsCommand({ ...from, HostedZoneId, MaxItems: 20 });
    const page = await ignoring(NO_ZONE, route53.send(command));
    const found = page?.ResourceRecordSets?.find(
      (each) => sameName(each.Name, Name) && each.Type === Type && each.SetIdentifier === SetIdentifier,
    );
    if (found || !page?.IsTruncated || !sameName(page.NextRecordName, Name) || page.NextRecordType !== Type)
      return found;
    from = { ...from, StartRecordIdentifier: page.NextRecordIdentifier };
  }
}

/** Applies all of the changes or none, and returns the id of the batch. */
export async function changeRecords(
  route53: Route53Client,
  HostedZoneId: string,
  Changes: Change[],
  Comment?: string,
): Promise<string> {
  const command = new ChangeResourceRecordSetsCommand({ HostedZoneId, ChangeBatch: { Changes, Comment } });
  return bareId(present((await route53.send(command)).ChangeInfo?.Id, 'change id'));
}
