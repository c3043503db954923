// No test, and no process that a test starts, may find real credentials or leave this machine.
for (const name of Object.keys(process.env)) {
  if (/^(AWS_|CDKWAVE_|CDKD_|GITHUB_STEP_SUMMARY$)/.test(name)) delete process.env[name];
}
// Nothing here uses TLS, and loading certificates would triple the time that each Node process takes to start.
delete process.env.NODE_EXTRA_CA_CERTS;

Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_NOTICES: 'false',
  // The CDK's own template validator takes two thirds of a synthesis.
  CDK_VALIDATION: 'false',
  // No test may reach the machine's own Docker.
  CDK_DOCKER: '/dev/null/no-docker',
  POWERTOOLS_LOG_LEVEL: 'SILENT',
  // A developer's proxy may be needed to download the emulator, but cannot reach it.
  no_proxy: [process.env.no_proxy ?? process.env.NO_PROXY ?? [], '127.0.0.1'].flat().join(','),
});
