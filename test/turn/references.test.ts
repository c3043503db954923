import { parameter, ref, resource } from '../support/apps';
import { child, custom, thing } from '../support/simulation';
import { HANDLER } from '../support/simulation/handler';
import { Account, after, equals, problemsOf } from './support';

let sim: Account;
beforeEach(() => void (sim = new Account()));

const READ = '{{resolve:ssm:/word}}';
const writers = {
  'a parameter': (word: string) => parameter('/word', word),
  'a custom resource': (word: string) => custom({ Writes: '/word', Value: word }),
};

test.each(Object.entries(writers))(
  'a plain SSM reference after %s that writes it has the new value',
  async (_, writer) => {
    const app = (word: string) => ({
      resources: {
        Writer: writer(word),
        Between: thing({}, after('Writer')),
        Reader: thing({ Value: `<${READ}>`, Extra: { 'Fn::Base64': READ } }, after('Between')),
      },
      template: { Outputs: { Word: { Value: READ } } },
    });
    for (const word of ['one', 'two']) {
      const { result } = await sim.deployed(app(word));
      expect(sim.live('Reader')!.properties).toMatchObject({ Value: `<${word}>`, Extra: btoa(word) });
      expect(result.outputs).toEqual({ Word: word });
    }
    await sim.expectIdle(app('two'));
  },
);

test.each([
  ['a parameter', 'two', 'will be replaced'],
  ['a custom resource', '(known after deploy)', 'may be replaced'],
] as const)('the diff shows what is known of what %s writes', async (writer, shown, impact) => {
  const app = (word: string) => ({
    resources: { Writer: writers[writer](word), Reader: thing({ Shape: READ }, after('Writer')) },
  });
  await sim.deployed(app('one'));
  expect((await sim.run('diff', app('two'))).result.changes!.resources[1]).toMatchObject({
    impact,
    properties: [{ name: 'Shape', after: shown }],
  });
});

test('a reference by the Ref of a parameter with a generated name follows it', async () => {
  const app = (Value: string) => ({
    resources: {
      Writer: resource('AWS::SSM::Parameter')({ Type: 'String', Value }),
      Reader: thing({ Value: { 'Fn::Sub': '{{resolve:ssm:${Writer}}}' } }),
    },
  });
  for (const word of ['one', 'two']) {
    await sim.deployed(app(word));
    expect(sim.liveValue('Reader', 'App')).toBe(word);
  }
});

test('a reader that does not depend on the writer keeps the planned value, and is warned', async () => {
  const app = (word: string, Early?: object) => ({
    resources: {
      Writer: parameter('/word', word),
      Late: thing({ Value: READ }, after('Writer')),
      ...(Early && { Early }),
    },
  });
  await sim.deployed(app('one'));
  const { result } = await sim.deployed(app('two', thing({ Value: READ })));
  expect([sim.liveValue('Early', 'App'), sim.liveValue('Late', 'App')]).toEqual(['one', 'two']);
  expect(result.warnings).toEqual([expect.stringContaining('Early reads the SSM parameter that Writer writes')]);
});

test('a parameter that nothing before its reader writes is refused before anything changes', async () => {
  const resources = { Other: parameter('/other', 'x'), Reader: thing({ Value: READ }, after('Other')) };
  const ending = await sim.deploy({ resources });
  expect(problemsOf(ending)).toEqual([expect.stringContaining('Reader: The SSM parameter /word could not be read')]);
  expect(sim.parameters.size).toBe(0);
});

test("a reference that is passed to a nested stack decides its condition by the parameter's value", async () => {
  const app = (word: string) => ({
    resources: { Writer: writers['a custom resource'](word), B: child({ Word: READ }, after('Writer')) },
    nested: {
      B: {
        Parameters: { Word: { Type: 'String' } },
        Conditions: { On: equals(ref('Word'), 'on') },
        Resources: { It: thing({ Value: { 'Fn::If': ['On', 'yes', 'no'] } }) },
      },
    },
  });
  await sim.deployed(app('on'));
  expect(sim.liveValue('It')).toBe('yes');
  await sim.expectIdle(app('on'));
});

test('a grant to a late value counts as broadening', async () => {
  const statement = { Effect: 'Allow', Action: 's3:*', Resource: READ };
  const Policies = [{ PolicyName: 'p', PolicyDocument: { Statement: [statement] } }];
  const app = (word: string) => ({
    resources: {
      Writer: writers['a custom resource'](word),
      Role: resource('AWS::IAM::Role')({ Policies }, after('Writer')),
    },
  });
  await sim.deployed(app('arn:aws:s3:::one'));
  expect((await sim.attended(app('*'), { requireApproval: 'broadening' })).askers).toEqual(['App']);
});

test('a secret is read again after a resource has changed it', async () => {
  sim.cloud.secrets.set('db', '{"password":"first-canary"}');
  sim.cloud.watch = ({ thing: { id } }) => {
    if (id === 'attachment') sim.cloud.secrets.set('db', '{"password":"first-canary","host":"db.example.com"}');
  };
  const field = (name: string) => `{{resolve:secretsmanager:db:SecretString:${name}}}`;
  await sim.deployed({
    resources: {
      Database: thing({ Value: field('password') }),
      Attachment: thing({ Name: 'attachment' }, after('Database')),
      Reader: thing({ Value: field('host') }, after('Attachment')),
    },
  });
  expect(sim.liveValue('Reader', 'App')).toBe('db.example.com');
});

test('a ServiceToken without "function:" is invoked', async () => {
  await sim.deployed({ resources: { It: custom({ ServiceToken: HANDLER.replace('function:', '') }) } });
  expect(sim.cloud.handler.requests).toMatchObject([{ RequestType: 'Create', ServiceToken: HANDLER }]);
});
