const { projects } = require('../../jest.config');

// The end-to-end tests that need neither a proxy nor the emulator's processes. The site needs a domain of its own.
module.exports = {
  rootDir: '../..',
  transform: projects[0].transform,
  modulePathIgnorePatterns: projects[0].modulePathIgnorePatterns,
  globalSetup: '<rootDir>/test/support/jest/homes.ts',
  testMatch: ['shop', 'examples', 'adopt'].map((name) => `<rootDir>/test/e2e/${name}.test.ts`),
  testNamePattern: '^(?!examples/site|cdkwave deploys its own)',
  testTimeout: 45 * 60_000,
  maxWorkers: 1,
};
