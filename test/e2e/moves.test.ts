import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { IAM } from '@aws-sdk/client-iam';
import { assembly, getAtt, parameter, ref, resource } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { recordOf, valueOf } from '../support/services';

const plane = useControlPlane({ proxy: true, enforceIam: true });

/** A table, and a role whose default policy is named after its logical id, as the CDK names it. */
const store = (id: string) => ({
  [`${id}Table`]: resource('AWS::DynamoDB::Table')({
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
  }),
  [`${id}Role`]: resource('AWS::IAM::Role')({
    AssumeRolePolicyDocument: {
      Statement: [{ Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }],
    },
  }),
  [`${id}DefaultPolicy`]: resource('AWS::IAM::Policy')({
    PolicyName: `${id}DefaultPolicy`,
    Roles: [ref(`${id}Role`)],
    PolicyDocument: {
      Statement: [{ Effect: 'Allow', Action: 'dynamodb:GetItem', Resource: getAtt(`${id}Table`, 'Arn') }],
    },
  }),
});

const split = (more = {}) =>
  assembly({
    Data: {
      template: {
        Resources: store('Orders'),
        Outputs: { Table: { Value: ref('OrdersTable'), Export: { Name: 'orders' } } },
      },
    },
    Shop: {
      template: { Resources: { Name: parameter('/shop/table', { 'Fn::ImportValue': 'orders' }), ...more } },
      dependencies: ['Data'],
    },
  });

test('a table moves to a new stack with its items, its reader never loses access, and a failure puts it back', async () => {
  const whole = assembly({
    Shop: { template: { Resources: { ...store('Carts'), Name: parameter('/shop/table', ref('CartsTable')) } } },
  });
  expect(await plane.cli(['deploy', '--app', whole])).toMatchObject({ code: 0 });
  const { CartsTable, CartsRole } = (await recordOf(plane, 'Shop')).resources;
  const [TableName, RoleName] = [CartsTable.physicalId, CartsRole.physicalId];
  const Item = { id: { S: 'first' } };
  await new DynamoDB().putItem({ TableName, Item });
  const policies = async () => (await new IAM().listRolePolicies({ RoleName })).PolicyNames;
  const leftAfterEachDelete: unknown[] = [];
  plane.proxy.on({ action: 'DeleteRolePolicy' }, async (_, forward) => {
    const answer = await forward();
    leftAfterEachDelete.push(await policies());
    return answer;
  });

  const broken = split({ Refused: parameter('/shop/table', 'taken', { DependsOn: 'Name' }) });
  const failed = await plane.cli(['deploy', '--all', '--refactor', '--app', broken]);
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Shop has taken back what had moved to Data'),
  });
  expect((await recordOf(plane, 'Shop')).resources.CartsTable).toEqual(CartsTable);
  expect((await recordOf(plane, 'Data')).resources).toEqual({});

  const moved = await plane.cli(['deploy', '--all', '--refactor', '--app', split()]);
  expect(moved).toMatchObject({ code: 0, stdout: expect.stringContaining('Moved: 3') });
  expect(leftAfterEachDelete).toEqual([['OrdersDefaultPolicy'], ['CartsDefaultPolicy'], ['OrdersDefaultPolicy']]);
  expect(await valueOf('/shop/table')).toBe(TableName);

  expect(await plane.cli(['state', 'destroy', 'Shop', '--yes'])).toMatchObject({ code: 0 });
  expect((await new DynamoDB().scan({ TableName })).Items).toEqual([Item]);
  expect(await policies()).toEqual(['OrdersDefaultPolicy']);
});
