import { IAM } from '@aws-sdk/client-iam';
import { policy } from '../../../lambdas/providers/iam/policy';
import { role } from '../../../lambdas/providers/iam/role';
import { Driven } from '../../support/provider';
import { allow, expectDeletable, live, tags, trust } from '../life-cycle-tools';

const iam = new IAM({});

describe('IAM', () => {
  const managed = (name: string) => `arn:aws:iam::aws:policy/${name}`;
  const plain = { AssumeRolePolicyDocument: trust('lambda.amazonaws.com') };
  const inlineNames = async ({ name }: Driven) => (await iam.listRolePolicies({ RoleName: name })).PolicyNames;

  test('a role is made, changed, reset and deleted', async () => {
    const rich = {
      ...plain,
      Path: '/app/',
      Description: 'first',
      MaxSessionDuration: 7200,
      PermissionsBoundary: managed('PowerUserAccess'),
      ManagedPolicyArns: [managed('ReadOnlyAccess')],
      Policies: [{ PolicyName: 'one', PolicyDocument: allow('s3:GetObject', { Resource: 'arn:aws:s3:::b/100%' }) }],
      Tags: tags({ team: 'a' }),
    };
    const thing = new Driven(role, rich);
    const RoleName = thing.name;
    expect(await thing.find()).toBeUndefined();
    await thing.create();
    const { Arn, RoleId } = (await iam.getRole({ RoleName })).Role!;
    expect(thing.made).toEqual({ physicalId: RoleName, attributes: { Arn, RoleId }, birthmark: RoleId });
    expect(await (await thing.find())!.tags!()).toEqual({ team: 'a' });
    expect(await live(thing)).toEqual({ ...rich, RoleName });

    await thing.update({
      ...rich,
      AssumeRolePolicyDocument: trust('ec2.amazonaws.com'),
      ManagedPolicyArns: [managed('AmazonS3ReadOnlyAccess')],
      Policies: [{ PolicyName: 'two', PolicyDocument: allow('s3:PutObject') }],
      Tags: tags({ owner: 'b' }),
    });
    expect(await live(thing)).toEqual({ ...thing.properties, RoleName });
    expect(await inlineNames(thing)).toEqual(['two']);

    await thing.update({ ...plain, Path: '/app/', Description: 'last' });
    expect(await live(thing)).toEqual({ ...thing.properties, RoleName, MaxSessionDuration: 3600 });
    await thing.update(rich);
    await expectDeletable(thing);
  });

  test("a role with someone else's policies stays, and they are named", async () => {
    const thing = await new Driven(role, plain).create();
    const RoleName = thing.name;
    await iam.putRolePolicy({ RoleName, PolicyName: 'theirs', PolicyDocument: JSON.stringify(allow('s3:*')) });
    await iam.attachRolePolicy({ RoleName, PolicyArn: managed('ReadOnlyAccess') });
    await expect(thing.delete()).rejects.toThrow(/managed policy .*ReadOnlyAccess, inline policy theirs/);
    expect(await inlineNames(thing)).toEqual(['theirs']);
  });

  test('a policy follows its holders and its name, and leaves the slots that it must keep', async () => {
    const [a, b] = [await new Driven(role, plain).create(), await new Driven(role, plain).create()];
    await iam.createUser({ UserName: 'user' });
    const first = {
      PolicyName: 'first',
      PolicyDocument: allow('s3:GetObject'),
      Roles: [a.name, b.name],
      Users: ['user'],
    };
    const thing = new Driven(policy, first);
    const occupied = () => policy.occupied!(thing.context, thing.request().properties);
    expect(await occupied()).toEqual([]);
    await thing.create();
    expect(await occupied()).toEqual([
      `role-policy:${a.name}/first`,
      `role-policy:${b.name}/first`,
      'user-policy:user/first',
    ]);
    expect(await live(thing)).toEqual(first);

    await thing.update({ PolicyName: 'second', PolicyDocument: allow('s3:PutObject'), Roles: [a.name] }, [
      `role-policy:${b.name}/first`,
    ]);
    expect(thing.made.physicalId).toBe('first');
    expect([await inlineNames(a), await inlineNames(b)]).toEqual([['second'], ['first']]);
    expect((await iam.listUserPolicies({ UserName: 'user' })).PolicyNames).toEqual([]);

    await thing.delete([`role-policy:${a.name}/second`]);
    expect(await live(thing)).toEqual(thing.properties);
    await expectDeletable(thing);
  });
});
