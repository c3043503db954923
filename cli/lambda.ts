// A bundle keeps the whole of a package that is behind `import()`, but only the named parts of one that is behind this.
export { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
