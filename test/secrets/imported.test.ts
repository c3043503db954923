import { differences } from '../../lambdas/contract/likeness';
import { possibleSecrets } from '../../lambdas/secrets/unexplained';
import { getAtt } from '../support/apps';
import { Simulation } from '../support/simulation';
import { addProviders, arnOf, gadget, Gadgets, writtenWith } from './gadgets';

const SECRET = 'earlier-canary';

describe('an imported resource that holds a secret which the template does not name', () => {
  let sim: Simulation;
  let gadgets: Gadgets;
  beforeEach(() => {
    [sim, gadgets] = [new Simulation(), new Gadgets()];
    addProviders(gadgets.provider);
    gadgets.live.set('A', { Value: SECRET, Other: 'as declared' });
  });
  afterEach(() => jest.restoreAllMocks());

  const adopt = (A: object) => sim.run('import', { resources: { A } }, { importIds: { A: 'A' } });
  const drift = async () => (await sim.run('drift')).result.drift!.flatMap(({ differences }) => differences);

  test('keeps it out of state through later deploys, shows no drift, and gives readers the real value', async () => {
    expect((await adopt(gadget({ Other: 'as declared' }))).exitCode).toBe(0);
    expect(await drift()).toEqual([]);
    await sim.deploy({ resources: { A: gadget({ Other: 'changed' }), B: gadget({ Value: getAtt('A', 'Summary') }) } });

    const { attributes, observedProperties } = sim.record().resources.A;
    expect([attributes.Arn, attributes.Summary]).toEqual([arnOf('A'), '***']);
    expect(observedProperties).toMatchObject({ Value: '***', Other: 'changed', Tier: 'standard' });
    expect([gadgets.live.get('B')?.Value, await drift()]).toEqual([`value=${SECRET}`, []]);
    expect(writtenWith(sim, SECRET)).toEqual([]);
  });

  test('does not show it as drift where the template has another value', async () => {
    await adopt(gadget({ Value: 'placeholder', Other: 'as declared' }));
    expect(await drift()).toEqual([{ name: 'Value', before: 'placeholder', after: '***' }]);
    expect(writtenWith(sim, SECRET)).toEqual([]);
  });

  test('is readable again once the template spells that text out', async () => {
    await adopt(gadget({ Other: 'as declared' }));
    await sim.deploy({ resources: { A: gadget({ Value: SECRET, Other: 'as declared' }) } });
    expect([sim.record().resources.A.properties.Value, await drift()]).toEqual([SECRET, []]);
  });
});

test.each<[string, any, string[]]>([
  ['a variable', { Environment: { Variables: { DB: 'hunter2hunter2', MODE: 'declared-text' } } }, ['hunter2hunter2']],
  ['a field of a JSON text', { Input: '{"token":"0123456789abcdef0123"}' }, ['0123456789abcdef0123']],
  ['an item of a list', { Headers: [{ Name: 'auth', Value: 'Bearer abc123' }] }, ['Bearer abc123']],
  ["AWS's defaults", { A: 'PAY_PER_REQUEST', B: 'us-east-1a', C: 'nodejs20.x', D: '10.0.0.0/16', E: 'Enabled' }, []],
  ["AWS's names", { A: 'sg-0123456789abcdef0', B: 'arn:aws:iam::111111111111:role/other', C: 'my-thing-1' }, []],
  ['a policy', { Policy: { Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action: ['s3:GetObject'] }] } }, []],
  ['its own attribute', { Domain: 'thing.example.com' }, []],
])('of what a template does not explain, %s: %j gives %j', (_, live, expected) => {
  const found = differences({ Environment: { Variables: { MODE: 'declared-text' } } }, live, false);
  const made = { physicalId: 'my-thing-1', attributes: { Domain: 'thing.example.com' } };
  expect(possibleSecrets(found, made)).toEqual(expected);
});
