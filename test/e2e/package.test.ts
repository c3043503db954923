import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dependencies, peerDependencies } from '../../package.json';
import { parameter, scratchFolder, stackOf } from '../support/apps';
import { ROOT } from '../support/control-plane';
import { freePort, newHome, START_TIMEOUT_MS } from '../support/emulator';

const project = scratchFolder();
const home = join(project, 'node_modules', 'cdkwave');
const env = { ...process.env, CDKWAVE_HOME: newHome() };
const sh = (command: string, args: string[], cwd = project) =>
  execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
const cdkwave = (...args: string[]) => sh(process.execPath, [join(home, 'bin', 'cdkwave.js'), ...args]);

// What `npm install` would leave, without the minute of downloads: the packed files, and only the declared dependencies.
beforeAll(() => {
  sh('npm', ['pack', '--pack-destination', project], ROOT);
  mkdirSync(home, { recursive: true });
  sh('tar', ['-xzf', readdirSync(project).find((file) => file.endsWith('.tgz'))!, '-C', home, '--strip-components=1']);
  for (const name of [...Object.keys({ ...dependencies, ...peerDependencies }), '@types/node']) {
    mkdirSync(dirname(join(project, 'node_modules', name)), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name));
  }
});
afterAll(() => void (cdkwave('local', 'stop'), sh('rm', ['-rf', project], ROOT)));

test(
  'the packed CLI starts a control plane and deploys, and an app can use the exported, typed construct',
  async () => {
    cdkwave('local', 'start', '--port', `${await freePort()}`);
    expect(cdkwave('deploy', '--local', '--app', stackOf('Packed', { P: parameter('/packed', 'x') }))).toContain(
      'Created: 1',
    );

    const app = (props: string) => `import { App, Stack } from 'aws-cdk-lib'; import { ControlPlane } from 'cdkwave';
      new ControlPlane(new Stack(new App(), 'Own'), 'Plane', ${props}).deployerPolicy.managedPolicyArn;`;
    const check = (props: string) => {
      writeFileSync(join(project, 'app.mts'), app(props));
      return () =>
        sh(join(ROOT, 'node_modules', '.bin', 'tsc'), ['--strict', '--skipLibCheck', '--module', 'node16', 'app.mts']);
    };
    expect(check('{ statePrefix: 7 }')).toThrow();
    check("{ statePrefix: 'team' }")();
    expect(cdkwave('synth', '--app', 'node app.mjs')).toContain('AWS::StepFunctions::StateMachine');
  },
  START_TIMEOUT_MS,
);
