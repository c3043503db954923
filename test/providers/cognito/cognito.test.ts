import * as sdk from '@aws-sdk/client-cognito-identity-provider';
import { mockClient } from 'aws-sdk-client-mock';
import { userPool } from '../../../lambdas/providers/cognito/user-pool';
import { userPoolClient } from '../../../lambdas/providers/cognito/user-pool-client';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { existing } from '../writes';

const POOL = 'us-east-1_Pool1';
const cognito = mockClient(sdk.CognitoIdentityProviderClient);
beforeEach(() => cognito.reset().onAnyCommand().resolves({}));

function pool(properties: any, live: sdk.UserPoolType = {}) {
  cognito.on(sdk.DescribeUserPoolCommand).resolves({ UserPool: { Name: 'pool', ...live } });
  return existing(userPool, POOL, properties);
}
const writes = () => callsOf(cognito).filter((name) => !name.startsWith('Describe'));

describe('a user pool', () => {
  const bySms = {
    MfaConfiguration: 'ON',
    EnabledMfas: ['SMS_MFA'],
    SmsConfiguration: { SnsCallerArn: 'arn:aws:iam::000000000000:role/app' },
  };

  test('waits for its SMS role, and gets its MFA once it exists', async () => {
    cognito
      .on(sdk.CreateUserPoolCommand)
      .rejectsOnce(refusal('InvalidSmsRoleTrustRelationshipException'))
      .resolves({ UserPool: { Id: POOL } });
    await new Driven(userPool, bySms).create();
    expect(inputsOf(cognito, sdk.CreateUserPoolCommand)[1].MfaConfiguration).toBeUndefined();
    expect(inputsOf(cognito, sdk.SetUserPoolMfaConfigCommand)).toMatchObject([
      { MfaConfiguration: 'ON', SmsMfaConfiguration: { SmsConfiguration: bySms.SmsConfiguration } },
    ]);
  });

  test('is sent all that an update would otherwise reset', async () => {
    const live = { MfaConfiguration: 'ON', UserPoolTier: 'LITE', UserPoolTags: { mine: '1', 'aws:a': '1' } } as const;
    await pool(bySms, live).update({ ...bySms, DeletionProtection: 'ACTIVE' });
    expect(inputsOf(cognito, sdk.UpdateUserPoolCommand)).toEqual([
      {
        ...live,
        UserPoolId: POOL,
        PoolName: 'pool',
        DeletionProtection: 'ACTIVE',
        SmsConfiguration: bySms.SmsConfiguration,
        UserPoolTags: { mine: '1' },
      },
    ]);
  });

  test.each([
    ['gives up text messages before their role', {}, 'SetUserPoolMfaConfig'],
    [
      'can send mail before it sends codes by mail',
      { MfaConfiguration: 'ON', EnabledMfas: ['EMAIL_OTP'], EmailConfiguration: { EmailSendingAccount: 'DEVELOPER' } },
      'UpdateUserPool',
    ],
  ])('%s', async (_, wanted, first) => {
    await pool(bySms).update(wanted);
    expect([writes()[0], writes().at(-1)]).toEqual([first, 'SetUserPoolMfaConfig']);
  });

  const strict = {
    MinimumLength: 8,
    RequireLowercase: true,
    RequireNumbers: true,
    RequireSymbols: true,
    RequireUppercase: true,
    TemporaryPasswordValidityDays: 7,
  };
  const PasswordPolicy = { MinimumLength: 6, RequireNumbers: true };
  const SignInPolicy = { AllowedFirstAuthFactors: ['PASSWORD', 'EMAIL_OTP'] };
  const byPassword = { AllowedFirstAuthFactors: ['PASSWORD'] };
  test.each([
    [{ PasswordPolicy, SignInPolicy }, undefined, { PasswordPolicy: strict, SignInPolicy: byPassword }],
    [{ PasswordPolicy, SignInPolicy }, { PasswordPolicy }, { PasswordPolicy, SignInPolicy: byPassword }],
    [{ PasswordPolicy }, undefined, { PasswordPolicy: strict }],
    [
      { PasswordPolicy },
      { PasswordPolicy: { MinimumLength: 6 } },
      { PasswordPolicy: { MinimumLength: 6, RequireNumbers: false } },
    ],
  ])('is sent the default of each policy that it loses (%#)', async (had, Policies, sent) => {
    await pool({ Policies: had }).update(Policies ? { Policies } : {});
    expect(inputsOf(cognito, sdk.UpdateUserPoolCommand)[0].Policies).toEqual(sent);
  });

  const plan = { Name: 'plan', AttributeDataType: 'String', Mutable: true } as const;
  const deployed = { UsernameAttributes: ['email'], Schema: [plan] };
  test.each([
    ['UsernameAttributes', { UsernameAttributes: ['phone_number'] }],
    ['UsernameConfiguration', { UsernameConfiguration: { CaseSensitive: false } }],
    ['plan', { Schema: [{ ...plan, Mutable: false }] }],
    ['plan', { Schema: [] }],
    ['email', { Schema: [plan, { Name: 'email', Required: true }] }],
  ])('refuses a change to %s before it writes, and lets that be reverted (%#)', async (name, change) => {
    const live: sdk.UserPoolType = {
      UsernameAttributes: ['email'],
      SchemaAttributes: [
        { Name: 'email', Required: false },
        { ...plan, Name: 'custom:plan' },
      ],
    };
    const attempted = { ...deployed, ...change, DeletionProtection: 'ACTIVE' };
    await expect(pool(deployed, live).update(attempted)).rejects.toThrow(`${name} cannot be changed in place`);
    expect(writes()).toEqual([]);
    await pool(attempted, live).update(deployed);
    expect(writes()).toEqual(['UpdateUserPool']);
  });

  test('does not take a message that Cognito would drop', () => {
    expect(userPool.schema.safeParse({ EmailAuthenticationSubject: 'Your code' }).error?.message).toMatch('EMAIL_OTP');
  });
});

describe('a client', () => {
  const UserPoolClient = { ClientId: 'id', ClientName: 'web', ClientSecret: 'hidden' };
  const properties = { UserPoolId: POOL, GenerateSecret: true, CallbackURLs: ['https://example.com'] };
  beforeEach(() => {
    cognito.on(sdk.CreateUserPoolClientCommand).resolves({ UserPoolClient });
    cognito.on(sdk.DescribeUserPoolClientCommand).resolves({ UserPoolClient });
  });

  test('gives its secret only as a secret attribute', async () => {
    const thing = await new Driven(userPoolClient, properties).create();
    const live = (await thing.read())!;
    const sealed = { attributes: { ClientSecret: 'hidden' }, secretAttributes: ['ClientSecret'] };
    expect([thing.made, live]).toMatchObject([sealed, sealed]);
    expect(JSON.stringify(live.properties)).not.toMatch('hidden');
  });

  test('is sent all that an update would otherwise reset', async () => {
    await (await new Driven(userPoolClient, properties).create()).update({ ...properties, IdTokenValidity: 2 });
    expect(inputsOf(cognito, sdk.UpdateUserPoolClientCommand)).toMatchObject([
      { ClientName: 'web', CallbackURLs: properties.CallbackURLs, IdTokenValidity: 2, EnableTokenRevocation: true },
    ]);
  });

  test('with a chosen name is known not to be made while none has it, and is in doubt once one does', async () => {
    cognito.on(sdk.ListUserPoolClientsCommand).resolves({ UserPoolClients: [UserPoolClient] });
    const named = (ClientName: string) => new Driven(userPoolClient, { ...properties, ClientName });
    expect(await named('mobile').find()).toBeUndefined();
    await expect(named('web').find()).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
  });
});
