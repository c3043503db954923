import { recordLines } from '../../cli/render/state';
import { thing } from '../support/simulation';
import { app, REF, row, SECRET, World } from './support';

let world: World;
beforeEach(() => void (world = new World()));
afterEach(() => world.checkDiscretion());

const plant = (properties: object = { Value: SECRET }, rest?: object, fields?: object) =>
  world.plant('App', { resources: { A: row(properties, rest) }, ...fields });
const stored = () => world.record().resources.A;
const base64 = (text: string) => Buffer.from(text).toString('base64');

describe('which values count as secrets', () => {
  test.each([
    ['a Secrets Manager reference', REF, SECRET, REF],
    ['a JSON key of a secret', '{{resolve:secretsmanager:json:SecretString:password}}', 'from-json', undefined],
    ['an ssm reference to a SecureString', '{{resolve:ssm:/secure}}', 'secure-now', undefined],
    ['an ssm-secure reference', '{{resolve:ssm-secure:/secure}}', 'secure-now', undefined],
    ['an earlier version of a SecureString', '{{resolve:ssm:/secure}}', 'secure-then', undefined],
    ['an earlier version of a secret', '{{resolve:secretsmanager:json:SecretString:password}}', 'json-then', undefined],
    ['a reference inside a longer text', `pg://u:${REF}@db`, `pg://u:${SECRET}@db`, undefined],
    ['a String parameter, which is no secret and stays', '{{resolve:ssm:/plain}}', 'public-value', 'public-value'],
    ['a StringList parameter, which is no secret and stays', '{{resolve:ssm:/list}}', 'aaaa,bbbb', 'aaaa,bbbb'],
  ])('state holds the right thing for %s', async (_, declared, leaked, after) => {
    world.secrets.set('json', ['not json', '{"password":"json-then"}', '{"password":"from-json"}']);
    world.parameters.set('/secure', { Type: 'SecureString', values: ['secure-then', 'secure-now'] });
    world.parameters.set('/plain', { Type: 'String', values: ['public-value'] });
    world.parameters.set('/list', { Type: 'StringList', values: ['aaaa,bbbb'] });
    plant({ Value: leaked });
    const { exitCode } = await world.scrub(app({ Value: declared }), { fail: true });
    expect([exitCode, stored().properties.Value]).toEqual([0, after ?? declared]);
  });

  test.each(['say "hi" $& $1', 'two\nlines', 'pässwörd-密码', 'abc', '{{resolve:ssm:/nothing}}'])(
    'the awkward secret %j is replaced in properties, attributes and observed properties',
    async (secret) => {
      world.secrets.set('db', [secret]);
      const leak = { Value: secret, Extra: `x ${secret} y` };
      plant(leak, { attributes: leak, observedProperties: leak });
      const clean = { Value: REF, Extra: `x ${REF} y` };
      await world.scrub(app(clean));
      expect(stored()).toEqual(row(clean, { attributes: clean, observedProperties: clean }));
      expect(world.holders(secret)).toEqual([]);
    },
  );

  test('a finding says where it is and what to rotate', async () => {
    plant();
    const { stack, scrub, text } = await world.scrub(app());
    const finding = {
      stack: 'App',
      place: 'resources.A.properties.Value',
      kind: 'secret',
      repairable: true,
      repaired: true,
      rotate: [REF],
    };
    expect(stack).toMatchObject({ status: 'scrubbed', findings: [finding], purged: 1 });
    expect(scrub.rotate).toEqual([REF]);
    expect(text).toContain(`Rotate ${REF}`);
  });

  test.each([
    ['base64', base64],
    ['base64 of a longer text', (text: string) => base64(`user:${text}`)],
    ['URL-encoded', (text: string) => `https://u:${encodeURIComponent(text)}@host`],
    ['JSON-escaped', (text: string) => JSON.stringify({ text })],
    ['earlier', () => 'the-old-one'],
  ])('a secret in %s form is masked where the template has no reference', async (_, encode) => {
    world.secrets.set('db', ['the-old-one', 'p@ss "word"/1']);
    plant({ Value: REF }, { observedProperties: { Notes: encode('p@ss "word"/1') } });
    expect((await world.scrub(app())).scrub.rotate).toEqual([REF]);
    expect(stored().observedProperties).toEqual({ Notes: '***' });
  });

  test('a value under four characters is replaced by position only', async () => {
    world.secrets.set('db', ['abc']);
    plant({ Value: 'abc' }, { attributes: { Other: 'abc' } });
    await world.scrub(app());
    expect(stored()).toEqual(row({ Value: REF }, { attributes: { Other: 'abc' } }));
  });

  test('a match inside a complete reference is left alone', async () => {
    world.secrets.set('db', ['secretsmanager']);
    plant({ Value: REF }, { attributes: { Notes: `see ${REF}` } });
    expect((await world.scrub(app())).stack.status).toBe('clean');
  });

  test('two references to one value each go back to their own place', async () => {
    world.secrets.set('twin', [SECRET]);
    const declared = { Value: '{{resolve:secretsmanager:twin}}', Extra: REF };
    plant({ Value: SECRET, Extra: SECRET });
    await world.scrub(app(declared));
    expect(stored().properties).toEqual(declared);
  });

  test.each(['Name', 'Key'])('list elements are paired by their %s, not by index', async (label) => {
    world.secrets.set('db', ['abc']);
    const list = (first: string) => [
      { [label]: 'pw', Value: first },
      { [label]: 'other', Value: 'abc' },
    ];
    plant({ Env: list('abc') }, { observedProperties: { Env: list('abc').reverse() } });
    await world.scrub(app({ Env: list(REF) }));
    expect(stored()).toEqual(row({ Env: list(REF) }, { observedProperties: { Env: list(REF).reverse() } }));
  });

  test('a secret in a list of plain strings is replaced there, and its neighbours stay', async () => {
    plant({ Needs: ['first', SECRET, 'last'] }, { observedProperties: { Needs: ['last', 'first', SECRET] } });
    await world.scrub(app({ Needs: ['first', REF, 'last'] }));
    expect(stored()).toEqual(
      row({ Needs: ['first', REF, 'last'] }, { observedProperties: { Needs: ['last', 'first', REF] } }),
    );
  });

  test('earlier values are found on a later page of versions or of history', async () => {
    world.secrets.set('db', ['secret-then', SECRET]);
    world.parameters.set('/secure', { Type: 'SecureString', values: ['secure-then', 'secure-now'] });
    for (const name of ['ListSecretVersionIdsCommand', 'GetParameterHistoryCommand']) {
      const whole = world.cloud.sdk[name]!;
      world.cloud.sdk[name] = (input, region) => (input.NextToken ? whole(input, region) : { NextToken: 'more' });
    }
    const declared = { Value: REF, Extra: '{{resolve:ssm:/secure}}' };
    plant(declared, { attributes: { One: 'secret-then', Two: 'secure-then' } });
    await world.scrub(app(declared));
    expect(stored().attributes).toEqual({ One: '***', Two: '***' });
  });

  test('a reference assembled around the ARN of a resource is looked up', async () => {
    world.plant('App', { resources: { S: row({}, { physicalId: 'db' }), A: row({ Value: SECRET }) } });
    const Value = { 'Fn::Join': ['', ['{{resolve:secretsmanager:', { Ref: 'S' }, '}}']] };
    await world.scrub({ resources: { S: thing({}), A: thing({ Value }) } });
    expect(stored().properties.Value).toBe(REF);
  });

  test("the host in a database's secret is not taken out of the database's own attributes", async () => {
    world.secrets.set('db', ['{"host":"db.example.com"}']);
    const Value = '{{resolve:secretsmanager:db:SecretString:host}}';
    world.plant('App', {
      resources: { A: row({ Value }), Db: row({}, { attributes: { Address: 'db.example.com' } }) },
    });
    expect((await world.scrub({ resources: { A: thing({ Value }), Db: thing({}) } })).stack.status).toBe('clean');
  });

  test('a key that holds a secret is reported masked, and keys such as __proto__ survive', async () => {
    plant({ Value: REF }, { observedProperties: JSON.parse(`{"__proto__":"${SECRET}","x-${SECRET}":1}`) });
    const { found } = await world.scrub(app());
    expect(found).toEqual([
      'secret resources.A.observedProperties.__proto__',
      'key resources.A.observedProperties.x-***',
    ]);
    expect(Object.entries(stored().observedProperties)[0]).toEqual(['__proto__', '***']);
  });
});

describe('NoEcho', () => {
  const Parameters = { P: { Type: 'String', NoEcho: true, MinLength: 8 } };

  test('every position that a NoEcho parameter fills is masked and sealed, though its value was not given', async () => {
    const leak = { Value: SECRET, Extra: `pw=${SECRET}` };
    const resources = {
      A: row(leak, { attributes: { Echo: SECRET }, observedProperties: leak }),
      B: row({ Value: SECRET }),
    };
    world.plant('App', { resources, outputs: { Out: SECRET } });
    const { stack } = await world.scrub({
      resources: {
        A: thing({ Value: { Ref: 'P' }, Extra: { 'Fn::Sub': 'pw=${P}' } }),
        B: thing({ Value: { 'Fn::GetAtt': ['A', 'Echo'] } }),
      },
      template: { Parameters, Outputs: { Out: { Value: { Ref: 'P' } } } },
    });
    expect(stack.status).toBe('scrubbed');
    expect(stored().properties).toEqual({ Value: '***', Extra: '***' });
    expect(stored().cdkwave.sealed[0]).toEqual({
      at: ['properties', 'Value'],
      value: expect.stringMatching(/^\{\{resolve:sealed:/),
    });
    expect(world.record()).toMatchObject({ outputs: { Out: '***' }, cdkwave: { format: 1 } });
    expect(world.holders()).toEqual([]);
  });

  test.each([SECRET, 'another-default'])('a position is masked when the Default is %s', async (Default) => {
    plant();
    await world.scrub(
      app({ Value: { Ref: 'P' } }, { Parameters: { P: { ...Parameters.P, Default: await world.seal(Default) } } }),
    );
    expect([stored().properties.Value, world.holders()]).toEqual(['***', []]);
  });

  test('a NoEcho value is not searched for in other resources', async () => {
    world.plant('App', {
      resources: { A: row({ Value: 'no-echo-1' }), B: row({}, { attributes: { Own: 'no-echo-1' } }) },
    });
    await world.scrub({ resources: { A: thing({ Value: { Ref: 'P' } }), B: thing({}) }, template: { Parameters } });
    expect([stored().properties.Value, world.record().resources.B.attributes.Own]).toEqual(['***', 'no-echo-1']);
  });

  test('each item of a NoEcho list is masked, and so is a number', async () => {
    plant({ Needs: ['a', 'b'], Value: 7 });
    const Parameters = { L: { Type: 'CommaDelimitedList', NoEcho: true }, N: { Type: 'Number', NoEcho: 'true' } };
    await world.scrub(app({ Needs: { Ref: 'L' }, Value: { Ref: 'N' } }, { Parameters }));
    expect(stored().properties).toEqual({ Needs: ['***', '***'], Value: '***' });
  });

  test('a parameter that the app has made NoEcho since the deploy is sealed in the record too', async () => {
    const declaring = (NoEcho: boolean) =>
      app({ Value: { Ref: 'P' } }, { Parameters: { P: { Type: 'String', NoEcho } } });
    await world.deploy({ ...declaring(false), parameters: { P: 'was-in-clear' } });
    await world.scrub(declaring(true));
    expect(JSON.stringify(world.record())).not.toContain('was-in-clear');
    expect((await world.sweep()).stack.status).toBe('clean');
  });
});

describe('orphans and superseded resources', () => {
  test('they are scrubbed though the resource has left the app', async () => {
    const left = (value: string) => ({
      orphans: [{ logicalId: 'Gone', orphanedAt: 1, state: row({ Value: value }, { attributes: { Value: value } }) }],
      supersededResources: [{ logicalId: 'Old', state: row({ Value: value }) }],
    });
    plant({ Value: REF }, {}, left(SECRET));
    await world.scrub(app());
    expect(world.record()).toMatchObject(left(REF));
  });

  test('one with no reference in it, whose secret nothing uses, reports clean', async () => {
    plant({}, {}, { orphans: [{ logicalId: 'Gone', state: row({ Value: SECRET }) }] });
    expect((await world.scrub(app({}))).stack.status).toBe('clean');
  });

  test('an orphan that scrub cannot match is still listed by a diff and by "state show"', async () => {
    plant(
      {},
      {},
      { orphans: [{ logicalId: 'Gone', orphanedAt: 1, state: row({ Value: SECRET }, { physicalId: 'gone' }) }] },
    );
    await world.scrub(app({}));
    expect((await world.run('diff', app({}))).result.changes?.orphans).toMatchObject([
      { logicalId: 'Gone', physicalId: 'gone' },
    ]);
    expect(JSON.stringify(recordLines(world.record(), 'us-east-1'))).toMatch(
      /earlier rollback: 1.*Gone.*Physical id: gone/,
    );
  });

  test('a reference in the orphan itself is enough to find its secret', async () => {
    plant({}, {}, { orphans: [{ logicalId: 'Gone', state: row({ Value: REF }, { attributes: { Notes: SECRET } }) }] });
    await world.scrub(app({}));
    expect(world.holders()).toEqual([]);
  });
});

describe('a resource named after a secret', () => {
  const arn = `arn:${SECRET}`;
  const named = (Name: string) => ({
    A: row({ Name }, { physicalId: SECRET, attributes: { Name: SECRET, Arn: arn } }),
    B: row({ Value: arn }, { observedProperties: { Value: arn } }),
  });
  const declaring = (Name: unknown) => ({
    resources: { A: thing({ Name }), B: thing({ Value: { 'Fn::GetAtt': ['A', 'Arn'] } }) },
    template: { Parameters: { P: { Type: 'String', NoEcho: true } }, Outputs: { Out: { Value: { Ref: 'A' } } } },
  });

  test.each([
    ['a secret', REF, REF],
    ['a NoEcho parameter', { Ref: 'P' }, '***'],
  ])('a name from %s stays everywhere but in its own property, and the stack is then clean', async (_, Name, after) => {
    world.plant('App', { resources: named(SECRET), outputs: { Out: SECRET } });
    await world.scrub(declaring(Name));
    expect(world.record()).toMatchObject({ resources: named(after), outputs: { Out: SECRET } });
    expect((await world.scrub(declaring(Name))).stack.status).toBe('clean');
  });

  test('an orphan whose physical id holds the name keeps that id, while its properties are rewritten', async () => {
    const orphans = (On: string) => [{ logicalId: 'X', state: row({ On }, { physicalId: arn }) }];
    world.plant('App', { resources: named(REF), orphans: orphans(arn) });
    await world.scrub(declaring(REF));
    expect([world.record().orphans, (await world.sweep()).stack.status]).toEqual([orphans(`arn:${REF}`), 'clean']);
  });

  test('an index entry that holds the name is reported only once its output is gone', async () => {
    world.plant('App', { resources: named(REF), outputs: { Out: SECRET } });
    world.plantIndex({ Out: ['App', SECRET], gone: ['App', arn] });
    expect((await world.scrub(declaring(REF))).found).toEqual(['index exports.json.gone']);
  });

  test("the name is rewritten in a leftover output and in another resource's orphan, but not in its physical id", async () => {
    const left = (name: string) => ({
      outputs: { Old: `arn:${name}` },
      orphans: [
        { logicalId: 'X', state: row({ Value: `arn:${name}` }, { physicalId: 'x', attributes: { To: name } }) },
      ],
    });
    world.plant('App', { resources: named(REF), ...left(SECRET) });
    await world.scrub(declaring(REF));
    expect(world.record()).toMatchObject({ resources: named(REF), ...left(REF) });
  });
});
