import { assetsIn } from '../../lambdas/commands/revert/assets-in';

const BUCKET = 'cdk-hnb659fds-assets-111111111111-us-east-1';
const KEY = `${'a1'.repeat(32)}.zip`;
const OBJECT = `s3://${BUCKET}/${KEY}`;
const IMAGE = '111111111111.dkr.ecr.eu-west-1.amazonaws.com/team/api';
const DIGEST = `${IMAGE}@sha256:${'b'.repeat(64)}`;

test.each([
  ["a function's code", { Code: { S3Bucket: BUCKET, S3Key: KEY } }, [OBJECT]],
  ['a version of code', { Code: { S3Bucket: 'b', S3Key: 'k', S3ObjectVersion: '7' } }, ['s3://b/k?versionId=7']],
  ["a state machine's definition", { DefinitionS3Location: { Bucket: 'own', Key: KEY } }, [`s3://own/${KEY}`]],
  ["a bucket deployment's sources", { SourceBucketNames: [BUCKET], SourceObjectKeys: [KEY] }, [OBJECT]],
  ['a URL in a script', { Script: `aws s3 cp '${OBJECT}' /tmp` }, [OBJECT]],
  ['a web address', { Url: `https://s3.us-east-1.amazonaws.com/${BUCKET}/${KEY}` }, [OBJECT]],
  ['two variables', { Variables: { BUCKET, KEY, HASH: 'c'.repeat(64) } }, [OBJECT]],
  ['images', { Containers: [{ Image: `${IMAGE}:v1.2` }, { Image: DIGEST }] }, [`${IMAGE}:v1.2`, DIGEST]],
  ['an object to be written', { Bucket: 'logs', Key: 'today.json', Target: 's3://logs/today.json' }, []],
  ['a bucket that the deploy makes', { Code: { S3Bucket: { Ref: 'Bucket' }, S3Key: 'code.zip' } }, []],
  ['a key that is a secret', { Code: { S3Bucket: 'b', S3Key: '{{resolve:secretsmanager:key}}' } }, []],
])('The assets of %s are found', (_, properties, names) => {
  expect(assetsIn(properties).map(({ name }) => name)).toEqual(names);
});
