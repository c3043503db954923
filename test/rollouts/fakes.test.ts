import { FakeAutoScaling } from './fake-auto-scaling';
import { FakeCodeDeploy } from './fake-code-deploy';

let now = 0;
beforeEach(() => (now = 0));

function deploying() {
  const fake = new FakeCodeDeploy(() => now);
  const Properties = { Name: 'shop', Alias: 'live', CurrentVersion: '1', TargetVersion: '2' };
  const content = JSON.stringify({ Resources: [{ shop: { Properties } }] });
  const input = { applicationName: 'app', deploymentGroupName: 'group', revision: { appSpecContent: { content } } };
  const create = () => fake.commands.CreateDeploymentCommand(input);
  const at = (seconds: number) => ((now = seconds * 1000), fake.advance(), fake.deployments[0].status);
  return { fake, create, at, ...create() };
}

test('a canary holds its share for its interval, and its group takes no second deployment meanwhile', () => {
  const { fake, create, at } = deploying();
  expect([at(0), at(299), fake.routes]).toEqual(['Created', 'InProgress', ['1+2@0.1']]);
  expect(create).toThrow('busy');
  expect([at(310), fake.routes]).toEqual(['Succeeded', ['1+2@0.1', '2']]);
});

test.each([
  [true, '1'],
  [false, '1+2@0.1'],
])('a stop takes a moment, and with autoRollbackEnabled %s leaves the alias at %s', (autoRollbackEnabled, route) => {
  const { fake, at, deploymentId } = deploying();
  const stop = () => fake.commands.StopDeploymentCommand({ deploymentId, autoRollbackEnabled });
  at(10);
  stop();
  expect([at(11), at(15), at(900), fake.routes.at(-1)]).toEqual(['InProgress', 'Stopped', 'Stopped', route]);
  expect(stop).toThrow('ended');
});

test('a refresh keeps its healthy share, is the only one of its group, and undoes nothing when cancelled', () => {
  const fake = new FakeAutoScaling(
    () => now,
    () => ({ LaunchTemplate: { Version: '2' } }),
  );
  fake.instances = ['1', '1', '1', '1', '1'];
  const start = () => fake.commands.StartInstanceRefreshCommand({ Preferences: { MinHealthyPercentage: 50 } });
  start();
  expect(start).toThrow('in progress');
  now = 60_000;
  fake.advance();
  fake.commands.CancelInstanceRefreshCommand();
  now = 600_000;
  fake.advance();
  expect([fake.refreshes[0].Status, fake.instances.join('')]).toEqual(['Cancelled', '22111']);
});
