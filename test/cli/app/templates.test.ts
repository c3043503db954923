import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readAssembly } from '../../../cli/app/assembly';
import { manifestsToPublish } from '../../../cli/app/assets';
import { MAX_DEPTH, MAX_TEMPLATE_BYTES, readTemplates } from '../../../cli/app/templates';
import { assemblyOf, folderWith, nestedStack, refusal } from '../fixtures';

function read(folder: string) {
  const app = readAssembly(folder);
  return { app, ...readTemplates(app, app.stacks[0]!) };
}

const nesting = (...files: string[]) => ({
  Resources: Object.fromEntries(files.map((file, place) => [`N${place}`, nestedStack(file)])),
});
const tree = (first: string, files = {}) => assemblyOf({ Top: { template: nesting(first) } }, files);
const chain = (depth: number, width = 1) =>
  Object.fromEntries(
    Array.from({ length: depth }, (_, level) => [
      `${level}.json`,
      level === depth - 1 ? {} : nesting(...Array(width).fill(`${level + 1}.json`)),
    ]),
  );

describe("The CDK's own output", () => {
  const APP = `
    const { App, Stage, Stack, NestedStack, CfnResource, aws_s3_assets } = require('aws-cdk-lib');
    for (const on of [true, false]) {
      const context = { 'aws:cdk:enable-asset-metadata': on, 'aws:cdk:enable-path-metadata': on };
      const app = new App({ outdir: process.argv[1] + '/' + on, context });
      const top = new Stack(new Stage(app, 'Prod'), 'Top');
      const child = new NestedStack(top, 'Child');
      const grandchild = new NestedStack(child, 'Deep');
      for (const stack of [top, child, grandchild]) new CfnResource(stack, 'Queue', { type: 'AWS::SQS::Queue' });
      new aws_s3_assets.Asset(grandchild, 'Data', { path: process.argv[1] + '/data.txt' });
      app.synth();
    }`;
  const folder = folderWith({ 'data.txt': 'hello' });
  beforeAll(() => void execFileSync(process.execPath, ['-e', APP, folder], { cwd: __dirname, env: process.env }));

  test.each([true, false])(
    'is read at every depth, and only its real assets are published (metadata: %s)',
    (metadata) => {
      const { app, templates, paths, files } = read(join(folder, `${metadata}`));
      const [, child, deep] = Object.keys(templates);
      expect(Object.keys(templates)).toEqual([
        '',
        expect.stringMatching(/^ChildNested\w+$/),
        expect.stringMatching(/^ChildNested\w+~DeepNested\w+$/),
      ]);
      expect(paths).toEqual({
        Queue: 'Prod/Top/Queue',
        [child!]: 'Prod/Top/Child.NestedStack/Child.NestedStackResource',
        [`${child}~Queue`]: 'Prod/Top/Child/Queue',
        [deep!]: 'Prod/Top/Child/Deep.NestedStack/Deep.NestedStackResource',
        [`${deep}~Queue`]: 'Prod/Top/Child/Deep/Queue',
      });
      const published = manifestsToPublish(app.stacks, files).flatMap(({ contents }) => Object.values(contents.files!));
      expect(published.map(({ source }) => source.path)).toEqual([expect.stringMatching(/asset\.\w+\.txt$/)]);
    },
  );
});

test('A nested stack whose template is not in the assembly is left out', () => {
  const Away = {
    Type: 'AWS::CloudFormation::Stack',
    Properties: { TemplateURL: 'https://elsewhere.example/my-Top-template.json' },
  };
  expect(Object.keys(read(assemblyOf({ Top: { template: { Resources: { Away } } } })).templates)).toEqual(['']);
});

test('One file may serve two nested stacks, and may begin with a byte order mark', () => {
  const { templates } = read(
    assemblyOf({ Top: { template: nesting('a.json', 'a.json') } }, { 'a.json': '\uFEFF{\r\n"Description": "a"}' }),
  );
  expect([templates.N0, templates.N1]).toEqual([{ Description: 'a' }, { Description: 'a' }]);
});

test('A tree of the greatest depth is read', () => {
  expect(Object.keys(read(tree('0.json', chain(MAX_DEPTH))).templates)).toHaveLength(MAX_DEPTH + 1);
});

test.each<[string, () => string, string]>([
  [
    'is cyclic',
    () => tree('a.json', { 'a.json': nesting('b.json'), 'b.json': nesting('a.json') }),
    'cycle: a.json -> b.json -> a.json',
  ],
  ['is one level too deep', () => tree('0.json', chain(MAX_DEPTH + 1)), 'more than 20 deep'],
  ['doubles at every level', () => tree('0.json', chain(MAX_DEPTH, 2)), 'more than 2500 resources'],
  ['points outside the assembly', () => tree(join(folderWith({ 'a.json': {} }), 'a.json')), 'points outside'],
  [
    'leaves the assembly by a symbolic link',
    () => {
      const folder = tree('link/a.json');
      symlinkSync(folderWith({ 'a.json': {} }), join(folder, 'link'));
      return folder;
    },
    'points outside',
  ],
  ['names a missing file', () => tree('gone.json'), 'cannot be found'],
  ['names a folder', () => tree('sub', { 'sub/a.json': {} }), 'sub is not a JSON object'],
  ['holds YAML', () => tree('a.yaml', { 'a.yaml': 'Resources: {}' }), 'a.yaml is not a JSON object'],
  [
    'has a template over 1 MB',
    () => tree('a.json', { 'a.json': { Description: 'x'.repeat(MAX_TEMPLATE_BYTES) } }),
    'may have 1 MB',
  ],
])('A tree that %s is refused, at the nested stack', (_, make, message) => {
  const said = refusal(() => read(make()));
  expect(said).toMatch(/^TEMPLATE_INVALID: .*\nTop\/N0/);
  expect(said).toContain(message);
});
