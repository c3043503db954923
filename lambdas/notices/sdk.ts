// A bundle keeps the whole of a package that is behind `import()`, but only the named parts of one that is behind this.
export { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
export { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
