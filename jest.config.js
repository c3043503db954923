// A test file's place and name decide its tier, as CONTRIBUTING.md describes. `npm test` runs every tier.

const shared = {
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  testEnvironment: '<rootDir>/test/support/jest/sandbox.js',
  setupFiles: ['<rootDir>/test/support/environment.ts'],
  setupFilesAfterEnv: ['<rootDir>/test/support/requests/set-up.ts'],
  modulePathIgnorePatterns: ['<rootDir>/dist/', '/cdk\\.out/'],
};
const inProcess = { ...shared, setupFiles: [...shared.setupFiles, '<rootDir>/test/support/jest/no-emulator.ts'] };
const withEmulator = { ...shared, globalSetup: '<rootDir>/test/support/jest/homes.ts' };

module.exports = {
  // One more than CI's cores, because the end-to-end tests spend a part of their time waiting.
  maxWorkers: 3,
  testTimeout: 360_000,
  workerIdleMemoryLimit: '1500MB',
  // A worker with nothing left open still needs over a second to free a large heap, and jest's default is half of one.
  workerGracefulExitTimeout: 10_000,
  // The second needs Python, so `npm run test:unit` leaves it out.
  reporters: ['default', '<rootDir>/test/support/requests/reporter.js'],
  testSequencer: '<rootDir>/test/support/jest/sequencer.js',
  projects: [
    {
      ...inProcess,
      displayName: 'unit',
      testMatch: ['<rootDir>/test/**/*.test.ts'],
      testPathIgnorePatterns: ['<rootDir>/test/e2e/', '\\.(slow|integration)\\.test\\.ts$'],
    },
    { ...inProcess, displayName: 'slow', testMatch: ['<rootDir>/test/**/*.slow.test.ts'] },
    { ...withEmulator, displayName: 'integration', testMatch: ['<rootDir>/test/**/*.integration.test.ts'] },
    { ...withEmulator, displayName: 'e2e', testMatch: ['<rootDir>/test/e2e/**/*.test.ts'] },
  ],
};
