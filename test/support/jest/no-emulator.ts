// Set-up for the tiers that run in process. Without this variable, the emulator's and the browser's helpers refuse to start.
delete process.env.TEST_HOMES;

// The emulator is installed under this folder, so not even `cdkwave local start` can find it or install it.
process.env.XDG_CACHE_HOME = '/dev/null/no-emulator-in-this-test-tier';
