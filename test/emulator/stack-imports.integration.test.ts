import { setTimeout } from 'node:timers/promises';
import { CloudFormation, type ResourceToImport } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { resource } from '../support/apps';
import { useEmulator } from '../support/emulator';

useEmulator();

const RETAIN = { DeletionPolicy: 'Retain' };
const secret = (properties = {}) => resource('AWS::SecretsManager::Secret')(properties, RETAIN);
const entry = (ResourceType: string, ResourceIdentifier: Record<string, string>, LogicalResourceId = 'A') => ({
  ResourceType,
  LogicalResourceId,
  ResourceIdentifier,
});
let count = 0;

/** Why the change set was refused or failed, or its id. */
async function propose(StackName: string, Resources: object, ResourcesToImport: ResourceToImport[]) {
  const client = new CloudFormation();
  const request = { StackName, ChangeSetName: `import${++count}`, TemplateBody: JSON.stringify({ Resources }) };
  try {
    const { Id } = await client.createChangeSet({ ...request, ChangeSetType: 'IMPORT', ResourcesToImport });
    const { ExecutionStatus, StatusReason } = await client.describeChangeSet({ ChangeSetName: Id });
    return ExecutionStatus === 'AVAILABLE' ? Id! : StatusReason!;
  } catch (error: any) {
    return error.message as string;
  }
}

async function settled(StackName: string) {
  for (;;) {
    const [stack] = (await new CloudFormation().describeStacks({ StackName })).Stacks!;
    if (!stack!.StackStatus!.endsWith('_IN_PROGRESS')) return stack!;
    await setTimeout(30);
  }
}

const SECRET = 'AWS::SecretsManager::Secret';
const many = Array.from({ length: 201 }, (_, n) => entry(SECRET, { Id: `s${n}` }, `S${n}`));

test.each([
  [
    'a type with no read handler',
    resource('AWS::IAM::Policy')({}, RETAIN),
    [entry('AWS::IAM::Policy', { Id: 'a' })],
    /not supported for Import/,
  ],
  ['an identifier of other names', secret(), [entry(SECRET, { Name: 'a' })], /Expected \[Id\]/],
  ['a resource that does not exist', secret(), [entry(SECRET, { Id: 'absent' })], /was not found/],
  [
    'a property that the type lacks',
    secret({ Colour: 'red' }),
    [entry(SECRET, { Id: 'a' })],
    /unsupported property Colour/,
  ],
  [
    'a missing required property',
    resource('AWS::IAM::Role')({}, RETAIN),
    [entry('AWS::IAM::Role', { RoleName: 'a' })],
    /required property/,
  ],
  [
    'a name that is not the identifier',
    resource('AWS::S3::Bucket')({ BucketName: 'b' }, RETAIN),
    [entry('AWS::S3::Bucket', { BucketName: 'a' })],
    /does not match/,
  ],
  ['more than 200 resources', secret(), many, /less than or equal to 200/],
])('an import is refused for %s', async (_, A, entries, message) => {
  expect(await propose(`Refused${++count}`, { A }, entries)).toMatch(message);
});

test('a stack is nested only once it has been updated, with its own template and tags, and with no stack inside it', async () => {
  const client = new CloudFormation();
  const { ARN } = await new SecretsManager().createSecret({ Name: 'inner', SecretString: 'x' });
  await client.executeChangeSet({
    ChangeSetName: await propose('Inner', { A: secret() }, [entry(SECRET, { Id: ARN! })]),
  });
  const inner = await settled('Inner');

  const s3 = new S3({ forcePathStyle: true });
  await s3.createBucket({ Bucket: 'templates' });
  const Handle = { Type: 'AWS::CloudFormation::WaitConditionHandle' };
  const TemplateBody = JSON.stringify({ Resources: { A: secret(), Handle } });
  await s3.putObject({ Bucket: 'templates', Key: 'inner', Body: TemplateBody });
  await s3.putObject({ Bucket: 'templates', Key: 'other', Body: JSON.stringify({ Resources: { Handle } }) });
  const nest = (parent: string, StackId: string, key: string, more = {}) => {
    const A = resource('AWS::CloudFormation::Stack')(
      { TemplateURL: `https://s3.us-east-1.amazonaws.com/templates/${key}`, ...more },
      RETAIN,
    );
    return propose(parent, { Handle, A }, [entry(A.Type, { StackId })]);
  };
  for (const StackName of ['Outer', 'Outermost']) {
    await client.createStack({ StackName, TemplateBody: JSON.stringify({ Resources: { Handle } }) });
    await settled(StackName);
  }

  expect(await nest('Outer', inner.StackId!, 'inner')).toMatch(/not in an importable status/);
  await client.updateStack({ StackName: 'Inner', TemplateBody });
  await settled('Inner');
  expect(await nest('Outer', inner.StackId!, 'other')).toMatch(/template .* does not match/);
  expect(await nest('Outer', inner.StackId!, 'inner', { Tags: [{ Key: 'a', Value: 'b' }] })).toMatch(
    /tags .* do not match/,
  );
  await client.executeChangeSet({ ChangeSetName: await nest('Outer', inner.StackId!, 'inner') });
  const outer = await settled('Outer');
  expect(outer.StackStatus).toBe('IMPORT_COMPLETE');
  expect(await nest('Outermost', outer.StackId!, 'other')).toMatch(/only one level/);
});
