import * as Route53 from '@aws-sdk/client-route-53';
import { mockClient } from 'aws-sdk-client-mock';
import { hostedZone } from '../../../lambdas/providers/route53/hosted-zone';
import { recordSet } from '../../../lambdas/providers/route53/record-set';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const route53 = mockClient(Route53.Route53Client);
const batches = () =>
  inputsOf(route53, Route53.ChangeResourceRecordSetsCommand).map((input) => input.ChangeBatch.Changes);
const holding = (...ResourceRecordSets: any[]) =>
  route53.on(Route53.ListResourceRecordSetsCommand).resolves({ ResourceRecordSets });

beforeEach(
  () =>
    void route53.reset().resolves({ HostedZone: { Id: '/hostedzone/Z1' }, ChangeInfo: { Id: '/change/C1' } } as any),
);

describe('a hosted zone', () => {
  const zone = (more = {}) => new Driven(hostedZone, { Name: 'a.example', ...more });
  const apex = ['NS', 'SOA'].map((Type) => ({ Name: 'a.example.', Type }));
  const validation = {
    Name: '_1.a.example.',
    Type: 'CNAME',
    ResourceRecords: [{ Value: '_2.x.acm-validations.aws.' }],
  };

  test('whose create is repeated is found by its caller reference, among zones of its name', async () => {
    const thing = zone();
    route53.on(Route53.CreateHostedZoneCommand).rejects(refusal('HostedZoneAlreadyExists'));
    route53.on(Route53.ListHostedZonesByNameCommand).resolves({
      HostedZones: [
        { Id: '/hostedzone/Z0', Name: 'a.example.', CallerReference: 'foreign' },
        { Id: '/hostedzone/Z1', Name: 'a.example.', CallerReference: thing.token },
      ],
    });
    await thing.create();
    expect(inputsOf(route53, Route53.GetHostedZoneCommand)).toEqual([{ Id: 'Z1' }]);
  });

  test('gets its tags ten at a time', async () => {
    await zone({
      HostedZoneTags: Array.from({ length: 12 }, (_, index) => ({ Key: `k${index}`, Value: '' })),
    }).create();
    expect(inputsOf(route53, Route53.ChangeTagsForResourceCommand).map(({ AddTags }) => AddTags.length)).toEqual([
      10, 2,
    ]);
  });

  test('starts and stops logging its queries', async () => {
    const thing = await zone({ QueryLoggingConfig: { CloudWatchLogsLogGroupArn: 'arn:group' } }).create();
    expect(inputsOf(route53, Route53.CreateQueryLoggingConfigCommand)).toEqual([
      { HostedZoneId: 'Z1', CloudWatchLogsLogGroupArn: 'arn:group' },
    ]);
    route53
      .on(Route53.ListQueryLoggingConfigsCommand)
      .resolves({ QueryLoggingConfigs: [{ Id: 'Q1', CloudWatchLogsLogGroupArn: 'arn:group' } as any] });
    await thing.update({ Name: 'a.example' });
    expect(inputsOf(route53, Route53.DeleteQueryLoggingConfigCommand)).toEqual([{ Id: 'Q1' }]);
  });

  test('is deleted along with the validation records that are all it has left', async () => {
    route53.on(Route53.DeleteHostedZoneCommand).rejectsOnce(refusal('HostedZoneNotEmpty')).resolves({});
    holding(...apex, validation);
    await zone().delete();
    expect(batches()).toEqual([[{ Action: 'DELETE', ResourceRecordSet: validation }]]);
    expect(callsOf(route53).at(-1)).toBe('DeleteHostedZone');
  });

  test('that has any other record names it, and loses none', async () => {
    route53.on(Route53.DeleteHostedZoneCommand).rejects(refusal('HostedZoneNotEmpty'));
    holding(...apex, validation, { Name: 'mail.a.example.', Type: 'MX' });
    await expect(zone().delete()).rejects.toThrow('still has records: mail.a.example. MX.');
    expect(batches()).toEqual([]);
  });
});

describe('a record set', () => {
  const declared = { HostedZoneId: 'Z1', Name: '*.A.example', Type: 'A', TTL: '60', ResourceRecords: ['192.0.2.1'] };
  const live = { Name: '\\052.a.example.', Type: 'A', TTL: 90, ResourceRecords: [{ Value: '192.0.2.1' }] };

  test('is recognised under the name that Route 53 gives it, and deleted as it is now', async () => {
    holding(live);
    const thing = new Driven(recordSet, declared);
    expect(await recordSet.occupied!(thing.context, thing.request().properties)).toEqual(['record:Z1|*.a.example|A']);
    await thing.delete(['record:Z1|*.a.example|A']);
    expect(batches()).toEqual([]);
    await thing.delete();
    expect(batches()).toEqual([[{ Action: 'DELETE', ResourceRecordSet: live }]]);
  });

  test.each([
    ['type', {}, { Type: 'CNAME' }, 'UPSERT'],
    ['routing policy', { SetIdentifier: 'a', Weight: 1 }, { SetIdentifier: 'a', Failover: 'PRIMARY' }, 'CREATE'],
  ])('changes its %s in one batch', async (_, before: any, after: any, Action) => {
    holding({ ...live, ...before });
    await new Driven(recordSet, { ...declared, ...before }).update({ ...declared, ...after });
    expect(batches()).toMatchObject([[{ Action: 'DELETE' }, { Action, ResourceRecordSet: after }]]);
  });

  test.each([
    [undefined, 0],
    ['full', 2],
  ] as const)('with the wait %s asks after its change %d times', async (wait, polls) => {
    const status = (Status: string): any => ({ ChangeInfo: { Status } });
    route53.on(Route53.GetChangeCommand).resolvesOnce(status('PENDING')).resolves(status('INSYNC'));
    const thing = new Driven(recordSet, declared);
    thing.context.wait = wait;
    expect((await thing.create()).made).toMatchObject({ physicalId: 'Z1|*.A.example|A', ref: '*.A.example' });
    expect(inputsOf(route53, Route53.GetChangeCommand)).toHaveLength(polls);
  });

  test('is refused where two zones have the name that it gives', async () => {
    route53
      .on(Route53.ListHostedZonesByNameCommand)
      .resolves({ HostedZones: ['Z1', 'Z2'].map((Id): any => ({ Id, Name: 'a.example.' })) });
    const { HostedZoneId: _, ...rest } = declared;
    await expect(new Driven(recordSet, { ...rest, HostedZoneName: 'a.example.' }).create()).rejects.toThrow(
      '2 hosted zones',
    );
  });
});
