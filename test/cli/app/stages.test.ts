import { stagesOf } from '../../../cli/app/stages';

const stack = (id, ...dependencies) => ({ id, name: id.replace('/', '-'), dependencies });
const app = [
  stack('Network'),
  stack('Shared', 'Network'),
  stack('Dev/Data', 'Shared'),
  stack('Dev/Api', 'Dev/Data'),
  stack('Prod/Api', 'Shared'),
  stack('Tools'),
];

test.each([
  ['a dependency joins the first stage that needs it, and the rest come last', ['Dev/*', 'Prod/*'], [0, 0, 0, 0, 1, 2]],
  ['the first pattern that matches wins', ['Dev/*', '{Dev,Prod}/*'], [0, 0, 0, 0, 1, 2]],
  ['a pattern may match stack names', ['Tools', 'Prod-*'], [1, 1, 2, 2, 1, 0]],
  ['a dependency may be in an earlier stage', ['Network', 'Dev/Api'], [0, 1, 1, 1, 2, 2]],
])('%s', (_, patterns, stages) => {
  expect(stagesOf(app, app, patterns)).toEqual(stages);
});

test.each([
  [['Dev/*', 'Test/*'], /No stack matches "Test\/\*"/],
  [['Dev'], /use "Dev\/\*"/],
  [['**', 'Tools'], /"Tools" would be empty/],
  [['Dev/Api', 'Dev/Data'], /Dev\/Api \(--stage "Dev\/Api"\) depends on Dev\/Data, which comes later/],
  [['Prod/*', 'Network'], /Prod\/Api .* depends on Network, which comes later/],
])('%j is refused', (patterns, message) => {
  expect(() => stagesOf(app, app, patterns)).toThrow(message);
});

test('a pattern must match a stack that is deployed', () => {
  expect(() => stagesOf(app, app.slice(0, 4), ['Dev/*', 'Prod/*'])).toThrow(/not being deployed: Prod\/Api/);
});
