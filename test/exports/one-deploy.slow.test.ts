import { getAtt, ref } from '../support/apps';
import { child, custom, type SimulatedStack, thing } from '../support/simulation';
import {
  detached,
  emptied,
  expectNoHarm,
  exporting,
  failing,
  imported,
  producer,
  reader,
  resultOf,
  said,
  slow,
  Watched,
} from './support';

let sim: Watched;
let old: string;
beforeEach(() => void (sim = new Watched()));
afterEach(() => expectNoHarm(sim));

async function given(...stacks: SimulatedStack[]) {
  expect(said(await sim.deploy(stacks))).toBe('succeeded');
  old = sim.cloud.ours().find(({ properties }) => properties.Shape === 'round')!.id;
}

/** The deploy succeeds and leaves nothing to do. */
async function expectFinished(stacks: SimulatedStack[]) {
  const ending = await sim.deploy(stacks);
  expect([said(ending), sim.keeping(), ending.stacks.flatMap((each) => each.postponed ?? [])]).toEqual([
    'succeeded',
    [],
    [],
  ]);
  const written = sim.state.written.length;
  expect(said(await sim.deploy(stacks))).toBe('succeeded');
  expect(sim.state.written.slice(written).filter(({ key }) => key.endsWith('/state.json'))).toEqual([]);
  return ending;
}

describe('an export and its import', () => {
  beforeEach(() => given(producer(), reader()));

  test.each([
    ['side by side', [emptied(), slow(detached())]],
    ['with the producer first', [emptied(), { ...detached(), dependencies: [0] }]],
    ['with the reader first', [{ ...emptied(), dependencies: [1] }, detached()]],
    ['with the reader in a later stage', [emptied(), { ...detached(), stage: 1 }]],
  ])('are dropped %s', async (_, stacks) => {
    const ending = await expectFinished(stacks);
    expect([sim.has(old), sim.listed(), sim.record('Producer').outputs]).toEqual([false, [], {}]);
    expect(resultOf(ending)).toMatchObject({ status: 'succeeded', committed: true, counts: { deleted: 1 } });
    expect(resultOf(ending).warnings).toBeUndefined();
  });

  test('follow a replacement, twice', async () => {
    for (const shape of ['square', 'flat']) {
      const before = sim.idOf();
      const ending = await expectFinished([producer(shape), slow(reader())]);
      expect([sim.has(before), sim.valueOf()]).toEqual([false, sim.idOf()]);
      expect(resultOf(ending).counts).toMatchObject({ updated: 1, deleted: 0 });
      expect(ending.events.filter(({ eventType }) => eventType === 'NOTE').map(({ message }) => message)).toEqual([
        'Its clean-up waits for Reader.',
        'Its readers have moved on, so its clean-up goes ahead.',
      ]);
    }
  });

  test('are renamed', async () => {
    await expectFinished([{ ...producer(), template: exporting({ data: ref('Table') }) }, reader(imported('data'))]);
    expect([sim.valueOf(), sim.listed()]).toEqual([old, ['data Producer']]);
  });

  test('change places, so that the dependency is reversed', async () => {
    const turned = { ...detached(), template: exporting({ user: ref('User') }) };
    await expectFinished([reader(imported('user'), 'Producer'), turned]);
    expect([sim.has(old), sim.valueOf('Producer'), sim.listed()]).toEqual([
      false,
      sim.idOf('User', 'Reader'),
      ['user Reader'],
    ]);
  });

  test.each([
    ['side by side', [emptied(), producer('square', 'Heir')]],
    ['the old producer first', [emptied(), { ...producer('square', 'Heir'), dependencies: [0] }]],
    ['the old producer last', [{ ...emptied(), dependencies: [2] }, producer('square', 'Heir')]],
    ['the old producer slow', [slow(emptied()), producer('square', 'Heir')]],
  ])('move to another stack, %s', async (_, stacks) => {
    await expectFinished([...stacks, reader()]);
    expect([sim.has(old), sim.valueOf(), sim.listed()]).toEqual([false, sim.idOf('Table', 'Heir'), ['table Heir']]);
    expect(said(await sim.run('destroy', { name: 'Heir' }))).toContain('imported by Reader');
  });

  test('go to the new producer even if the old one fails to let go', async () => {
    await sim.deploy([failing(slow(emptied())), producer('square', 'Heir'), reader()]);
    expect([sim.has(old), sim.valueOf(), sim.listed()]).toEqual([true, sim.idOf('Table', 'Heir'), ['table Heir']]);
    await expectFinished([emptied()]);
    expect([sim.has(old), sim.listed()]).toEqual([false, ['table Heir']]);
  });

  test('may be dropped while the import stays in a branch that is no longer taken', async () => {
    const conditional = {
      ...reader({ 'Fn::If': ['Reads', imported('table'), 'nothing'] }),
      template: {
        Parameters: { Mode: { Type: 'String' } },
        Conditions: { Reads: { 'Fn::Equals': [ref('Mode'), 'on'] } },
      },
    };
    expect(said(await sim.deploy([emptied(), { ...conditional, parameters: { Mode: 'on' } }]))).toContain(
      'still imports it',
    );
    expect(said(await sim.deploy([emptied(), conditional]))).toContain('still imports it');
    await expectFinished([emptied(), { ...conditional, parameters: { Mode: 'off' } }]);
  });

  describe.each([
    ['a deploy', {}],
    ['a dry run', { dryRun: true }],
  ])('are refused by %s, with nothing changed,', (_, options) => {
    const unrelated = detached('Unrelated');
    test.each([
      ['if the reader is outside the run', [emptied(), unrelated], 'imported by Reader. Deploy that stack in the same'],
      ['if it is outside, and the value changes', [producer('square'), unrelated], 'imported by Reader'],
      ['if it is outside, and the name moves', [emptied(), producer('square', 'Heir')], 'imported by Reader'],
      ['if it still imports the name', [emptied(), reader()], 'Reader, whose new template still imports it'],
      [
        'if it is deployed too early',
        [{ ...producer('square'), dependencies: [1] }, reader()],
        'does not deploy after',
      ],
      ['if the old producer keeps the name', [producer(), producer('square', 'Heir'), reader()], 'already exports'],
    ])('%s', async (_name, stacks, message) => {
      await sim.deploy(unrelated);
      const changes = sim.cloud.changes.length;
      expect(said(await sim.deploy(stacks, options))).toContain(message);
      expect([sim.cloud.changes.slice(changes), sim.keeping()]).toEqual([[], []]);
    });
  });

  test('are refused for the one reader of two that is outside the run', async () => {
    await sim.deploy(reader(undefined, 'Outsider'));
    expect(said(await sim.deploy([emptied(), detached()]))).toContain('imported by Outsider. Deploy');
  });

  test.each([
    [[emptied(), detached()], 'will be destroyed', "stays until this stack's readers have moved on"],
    [
      [producer('square'), reader()],
      'will be replaced',
      "keeps its old resource until this stack's readers have moved on",
    ],
  ])('show in a preview what is deleted last', async (stacks, impact, note) => {
    for (const ending of [await sim.run('diff', stacks), await sim.deploy(stacks, { dryRun: true })]) {
      expect([said(ending), resultOf(ending).changes]).toMatchObject([
        'succeeded',
        { resources: [{ logicalId: 'Table', impact, notes: [note] }] },
      ]);
    }
    expect([sim.has(old), sim.keeping()]).toEqual([true, []]);
  });

  test('make a diff warn of what would refuse the deploy', async () => {
    const { warnings } = (await sim.run('diff', emptied())).result.changes!;
    expect(warnings).toEqual([expect.stringMatching(/would be refused.*imported by Reader/)]);
  });
});

test('a value that turns out to change only during the deploy is followed by a reader in the run', async () => {
  const noting = (Extra: string) => ({
    ...producer(),
    resources: { Table: thing({ Shape: 'round', Extra }) },
    template: exporting({ table: getAtt('Table', 'Notes') }),
  });
  await given(noting('one'), reader());
  const before = sim.valueOf();
  await expectFinished([noting('two'), reader()]);
  expect(sim.valueOf()).not.toEqual(before);
});

describe('in a chain of three', () => {
  const middle = (Value: unknown = imported('table')) => ({
    name: 'Middle',
    resources: { Link: thing({ Shape: Value, Value }) },
    template: exporting({ link: ref('Link') }),
  });
  const end = reader(imported('link'));
  beforeEach(() => given(producer(), middle(), end));

  test.each([
    ['replaced', [producer('square'), middle(), slow(end)], 2],
    ['dropped', [emptied(), emptied('Middle'), slow(detached())], 2],
  ])('what is %s goes from the far end', async (_, stacks, deletes) => {
    await expectFinished(stacks);
    expect([sim.has(old), sim.cloud.called('Drop').length]).toEqual([false, deletes]);
  });

  test('a failure at the far end holds both producers, and its repair frees both', async () => {
    await sim.deploy([producer('square'), middle(), failing(end)]);
    expect([sim.cloud.called('Drop'), sim.keeping()]).toEqual([[], ['Middle', 'Producer']]);
    await sim.deploy(producer('square'));
    expect(sim.cloud.called('Drop')).toEqual([]);
    await expectFinished([end]);
    expect(sim.has(old)).toBe(false);
  });

  test('a value that the middle only passes on stays for the far end', async () => {
    const passing = { ...emptied('Middle'), template: exporting({ link: imported('table') }) };
    await expectFinished([producer(), passing, end]);
    await sim.deploy([producer('square'), passing, failing(end)]);
    expect([sim.valueOf(), sim.has(old)]).toEqual([old, true]);
  });

  describe('two stacks that come to keep something for each other', () => {
    const turned = [reader(imported('back'), 'Producer'), { ...emptied('Middle'), template: exporting({ back: 'x' }) }];
    beforeEach(() => sim.deploy([...turned, failing(detached())]));

    test('do not wait for ever', async () => {
      await sim.deploy([emptied(), emptied('Middle')]);
      expect([sim.has(old), sim.keeping()]).toEqual([true, ['Middle', 'Producer']]);
      await expectFinished([emptied(), emptied('Middle'), detached()]);
      // One of them has to go first, so only what is about to go itself may have used it.
      expect([sim.has(old), sim.deletedInUse.splice(0).filter((text) => !text.includes('Link'))]).toEqual([false, []]);
    });

    test('are not destroyed while a third needs them', async () => {
      await sim.run('destroy', [{ name: 'Producer' }, { name: 'Middle' }]);
      expect(sim.has(old)).toBe(true);
    });
  });
});

describe('nested stacks', () => {
  const inChild = ({ name, resources, template }: SimulatedStack): SimulatedStack => ({
    name,
    resources: { Child: child() },
    nested: { Child: { Resources: resources, ...template } },
  });
  beforeEach(() => given(inChild(producer()), inChild(reader())));

  test.each([
    ['an export is dropped', [inChild(emptied()), inChild(slow(detached()))], []],
    ['the nested stacks are removed', [emptied(), slow(detached())], []],
    ['a value changes', [inChild(producer('square')), inChild(slow(reader()))], ['table Producer~Child']],
    ['an export moves to the parent', [producer('square'), inChild(slow(reader()))], ['table Producer']],
  ])('%s', async (_, stacks, listed) => {
    await expectFinished(stacks);
    expect([sim.has(old), sim.listed()]).toEqual([false, listed]);
  });

  test('one that is removed still serves its export to a reader that failed', async () => {
    await sim.deploy([emptied(), failing(inChild(detached()))]);
    expect(said(await sim.deploy(reader(undefined, 'New')))).toBe('succeeded');
    expect([sim.valueOf('New'), sim.listed()]).toEqual([old, ['table Producer~Child']]);
  });

  test('an import that stays in one is refused', async () => {
    expect(said(await sim.deploy([emptied(), inChild(reader())]))).toContain('still imports it');
  });

  test('a deferred one may drop its export', async () => {
    const deferred = {
      name: 'Producer',
      resources: { Switch: custom(), Child: child({ Mode: ref('Switch') }) },
      nested: {
        Child: {
          Parameters: { Mode: { Type: 'String' } },
          Conditions: { On: { 'Fn::Equals': [ref('Mode'), 'never'] } },
          Resources: { Table: thing({ Shape: 'round' }, { Condition: 'On' }), Other: thing() },
          Outputs: { Table: { Condition: 'On', Value: ref('Table'), Export: { Name: 'table' } } },
        },
      },
    };
    await expectFinished([deferred, inChild(slow(detached()))]);
    expect([sim.has(old), sim.listed()]).toEqual([false, []]);
  });
});

describe('a reader that uses Fn::GetStackOutput', () => {
  const weak = reader({ 'Fn::GetStackOutput': { StackName: 'Producer', OutputName: 'Outtable', Region: 'us-east-1' } });
  beforeEach(() => given(producer(), weak));

  test.each([
    ['changes', [producer('square'), slow(weak)]],
    ['is dropped', [emptied(), slow(detached())]],
  ])('is waited for if it is in the run, when the output %s', async (_, stacks) => {
    await expectFinished(stacks);
    expect(sim.has(old)).toBe(false);
  });

  test('is waited for from another region, and after it has failed', async () => {
    const far = { ...weak, region: 'eu-west-1' };
    await sim.deploy(far);
    await sim.deploy([producer('square'), weak, failing(far)]);
    await sim.deploy(producer('square'));
    expect(sim.has(old)).toBe(true);
    await expectFinished([far]);
    expect(sim.has(old)).toBe(false);
  });

  test('guards nothing from outside the run', async () => {
    await expectFinished([producer('square')]);
    expect(sim.deletedInUse.splice(0)).toHaveLength(1);
  });
});
