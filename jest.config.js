// A test file is in the quick tier, `unit`, unless it is in test/e2e or is listed here. `npm test` runs every tier.

/** These run in process, but each takes more than about four seconds of processor time. */
const SLOW = [
  'apply/crash-points',
  'apply/journal-size',
  'apply/ownership',
  'apply/provider-context',
  'apply/rollback',
  'apply/scheduler',
  'apply/schedules',
  'apply/sequences',
  'apply/unaddressed',
  'approval/crash-points',
  'approval/decisions',
  'approval/drift',
  'approval/levels',
  'approval/shown',
  'approval/slack',
  'approval/summaries',
  'approval/what-runs',
  'cli/approvals',
  'cli/deploys',
  'cli/import-directions',
  'infra/bundles',
  'infra/control-plane',
  'infra/nag',
  'model/model',
  'providers/apigateway/constructs',
  'providers/constructs',
  'run/exports-index',
  'scripts/scripts',
  'scrub/kept',
  'scrub/machine',
  'scrub/properties',
  'scrub/released-splices',
  'scrub/splices',
  'scrub/unfinished',
  'secrets/healing',
  'secrets/repeats',
  'secrets/updates',
  'template/bounds',
  'template/finish',
  'template/nested',
  'turn/approval',
  'turn/crashes',
  'turn/exports',
  'turn/nested',
];

/** These need the emulator, its Python, or Chromium. */
const INTEGRATION = [
  'cli/report/page',
  'providers/conformance',
  'providers/custom-resource/index',
  'providers/ec2/links',
  'providers/lambda/inline-code',
  'providers/messaging-and-settings',
  'providers/s3-dynamodb-iam-lambda',
  'providers/stepfunctions/state-machine',
  'run/macros',
  'scrub/aws',
  'statemachines/machines',
  'support/proxy',
];

const files = (names) => names.map((name) => `<rootDir>/test/${name}.test.ts`);

const shared = {
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  testEnvironment: '<rootDir>/test/support/jest/sandbox.js',
  setupFiles: ['<rootDir>/test/support/environment.ts'],
  modulePathIgnorePatterns: ['<rootDir>/dist/', '/cdk\\.out/'],
};
const inProcess = { ...shared, setupFiles: [...shared.setupFiles, '<rootDir>/test/support/jest/no-emulator.ts'] };
const withEmulator = { ...shared, globalSetup: '<rootDir>/test/support/jest/homes.ts' };

module.exports = {
  maxWorkers: 2,
  testTimeout: 180_000,
  workerIdleMemoryLimit: '1500MB',
  // A worker with nothing left open still needs over a second to free a large heap, and jest's default is half of one.
  workerGracefulExitTimeout: 10_000,
  testSequencer: '<rootDir>/test/support/jest/sequencer.js',
  projects: [
    {
      ...inProcess,
      displayName: 'unit',
      testMatch: files(['**/*']),
      testPathIgnorePatterns: ['<rootDir>/test/e2e/', ...files([...SLOW, ...INTEGRATION])],
    },
    { ...inProcess, displayName: 'slow', testMatch: files(SLOW) },
    { ...withEmulator, displayName: 'integration', testMatch: files(INTEGRATION) },
    { ...withEmulator, displayName: 'e2e', testMatch: files(['e2e/**/*']) },
  ],
};
