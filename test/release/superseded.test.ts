import { changeLines } from '../../cli/render/changes';
import { flatten } from '../../cli/text';
import { parseOptions } from '../../infra/options';
import { meets } from '../../lambdas/contract/changes';
import { gateFor } from '../../lambdas/plan/gates';
import { disclosed } from '../../lambdas/plan/disclose';
import { noWork } from '../../lambdas/plan/plan';

const [VERSION, DEPLOYMENT, LAYER] = ['Lambda::Version', 'ApiGateway::Deployment', 'Lambda::LayerVersion'];
const line = (type, logicalId, action, impact, values = {}) => ({
  stack: 'App',
  logicalId,
  path: logicalId,
  resourceType: `AWS::${type}`,
  action,
  impact,
  properties: Object.entries(values).map(([name, after]) => ({ name, after })),
});
const gone = (type) => line(type, 'Old', 'delete', 'will be destroyed');
const made = (type, values) => line(type, 'New', 'create', undefined, values);
const replaced = (type, values) => line(type, 'Old', 'update', 'will be replaced', values);

test.each<[string, object, any[], boolean]>([
  [
    'a version that the next one follows',
    { FunctionName: 'f' },
    [gone(VERSION), made(VERSION, { FunctionName: 'f' })],
    true,
  ],
  [
    'a deployment that the next one follows',
    { RestApiId: 'a' },
    [gone(DEPLOYMENT), made(DEPLOYMENT, { RestApiId: 'a' })],
    true,
  ],
  ['a layer with new content', { LayerName: 'l' }, [replaced(LAYER, { Content: {} })], true],
  ['a version with no successor', { FunctionName: 'f' }, [gone(VERSION)], false],
  [
    "a version beside another function's",
    { FunctionName: 'f' },
    [gone(VERSION), made(VERSION, { FunctionName: 'g' })],
    false,
  ],
  ['a deployment that goes to another API', { RestApiId: 'a' }, [replaced(DEPLOYMENT, { RestApiId: 'b' })], false],
  ['a table that another one follows', {}, [gone('DynamoDB::Table'), made('DynamoDB::Table', {})], false],
])('%s', (_, properties, resources, isRoutine) => {
  const plan: any = {
    ...noWork(),
    stack: { name: 'App' },
    options: {},
    changes: { resources, outputs: [], orphans: [] },
  };
  const record = { physicalId: 'id', resourceType: resources[0].resourceType, properties };
  const state: any = { resources: new Map([['Old', record]]), orphans: [], facts: new Map() };
  const changes = disclosed(plan, { state, pendingDeletes: [], undoables: [], catalog: { traits: () => ({}) } });
  const text = changeLines('App', changes, { recursive: true })
    .map((each) => flatten(each))
    .join('\n');
  const asks = (protect: string) => gateFor('', changes, parseOptions({ protect }).protect!, []) !== undefined;
  expect({
    routine: text.includes('(routine)'),
    alarming: text.includes('Destructive changes:'),
    level: meets('destructive', changes),
    rule: asks('*=destructive'),
    narrowed: asks('*=destructive-except-superseded'),
  }).toEqual({ routine: isRoutine, alarming: !isRoutine, level: true, rule: true, narrowed: !isRoutine });
});
