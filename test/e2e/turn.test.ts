import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { assembly, getAtt, nested, parameter, ref, resource, topic } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { parametersUnder, run, valueOf } from '../support/services';

const plane = useControlPlane();

/** A's topic has its ARN only once it exists, so B's condition is decided at B's turn. */
const appWith = (word: string) =>
  assembly(
    {
      Turns: {
        template: {
          Resources: {
            A: nested('a.json'),
            B: nested('b.json', { Arn: getAtt('A', 'Outputs.Arn') }),
            C: resource('AWS::CloudFormation::Stack')(
              { TemplateURL: { 'Fn::Sub': 'https://turn-templates.s3.${AWS::Region}.${AWS::URLSuffix}/c.json' } },
              { DependsOn: 'B' },
            ),
          },
        },
      },
    },
    {
      'a.json': {
        Resources: {
          Word: parameter('/turn/word', word),
          Topic: topic({ TopicName: `turn-${word}` }),
        },
        Outputs: {
          Arn: { Value: ref('Topic') },
          Shared: { Value: ref('Topic'), Export: { Name: 'turn-topic' } },
        },
      },
      'b.json': {
        Parameters: {
          Arn: { Type: 'String' },
          Word: { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/turn/word' },
        },
        Conditions: {
          IsOne: { 'Fn::Equals': [{ 'Fn::Select': [5, { 'Fn::Split': [':', ref('Arn')] }] }, 'turn-one'] },
        },
        Resources: {
          Copy: parameter('/turn/b/copy', { 'Fn::Join': [' ', [ref('Word'), { 'Fn::ImportValue': 'turn-topic' }]] }),
          Optional: parameter('/turn/b/optional', 'x', { Condition: 'IsOne' }),
        },
      },
    },
  );

test('nested stacks get their values at their turn, on a first and a second deploy', async () => {
  const s3 = new S3Client();
  const Body = JSON.stringify({ Resources: { Last: parameter('/turn/c', '{{resolve:ssm:/turn/b/copy}}') } });
  await s3.send(new CreateBucketCommand({ Bucket: 'turn-templates' }));
  await s3.send(new PutObjectCommand({ Bucket: 'turn-templates', Key: 'c.json', Body }));

  expect(await run('deploy', '--app', appWith('one'))).toMatchObject({ code: 0 });
  expect(await valueOf('/turn/c')).toMatch(/^one arn:.*:turn-one$/);
  expect(await valueOf('/turn/b/optional')).toBe('x');

  const diff = await plane.cli(['diff', '--app', appWith('two')]);
  expect(diff.stdout).toContain('is planned at its turn, which decides the condition "IsOne"');
  expect(diff.stdout).toMatch(/Optional may be destroyed/);

  expect(await run('deploy', '--app', appWith('two'))).toMatchObject({ code: 0 });
  expect(await valueOf('/turn/c')).toMatch(/^two arn:.*:turn-two$/);
  expect(await parametersUnder('/turn/b')).toEqual(['/turn/b/copy']);
  expect((await plane.cli(['diff', '--app', appWith('two'), '--fail'])).code).toBe(0);
});
