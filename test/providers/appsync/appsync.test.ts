import * as AppSync from '@aws-sdk/client-appsync';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { mockClient } from 'aws-sdk-client-mock';
import { apiKey } from '../../../lambdas/providers/appsync/api-key';
import { graphqlSchema } from '../../../lambdas/providers/appsync/graphql-schema';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const appsync = mockClient(AppSync.AppSyncClient);
const s3 = mockClient(S3Client);
const ApiId = 'abcdefghijklmnopqrstuvwxyz';

beforeEach(() => void appsync.reset().resolves({}));

describe('a schema', () => {
  const Definition = '# Ours\ntype Query { b: Int, a: Int }';
  const schema = (more: object = { Definition }) => new Driven(graphqlSchema, { ApiId, ...more });
  const status = () => appsync.on(AppSync.GetSchemaCreationStatusCommand);
  const holding = (sdl: string) => {
    status().resolves({ status: 'SUCCESS' });
    appsync.on(AppSync.GetIntrospectionSchemaCommand).resolves({ schema: Buffer.from(sdl) as any });
  };

  test("waits for another's change to the API, and then until it is compiled", async () => {
    appsync.on(AppSync.StartSchemaCreationCommand).rejectsOnce(refusal('ConcurrentModificationException')).resolves({});
    status().resolvesOnce({ status: 'PROCESSING' }).resolves({ status: 'SUCCESS' });
    await schema().update({ ApiId, Definition });
    expect(callsOf(appsync)).toEqual([
      'StartSchemaCreation',
      'StartSchemaCreation',
      'GetSchemaCreationStatus',
      'GetSchemaCreationStatus',
    ]);
  });

  test("that does not compile fails with AppSync's reason", async () => {
    status().resolves({ status: 'FAILED', details: 'The type Bok is not present.' });
    await expect(schema().create()).rejects.toThrow('AppSync refused the schema: The type Bok is not present. Correct');
  });

  test('is read as declared until it says something else', async () => {
    holding('type Query {\n  a: Int\n  b: Int\n}');
    expect((await schema().read())!.properties).toEqual({ ApiId, Definition });
    holding('type Query {\n  a: Int\n}');
    expect((await schema().read())!.properties).toEqual({ ApiId, Definition: 'type Query {\n  a: Int\n}' });
  });

  test('is absent from an API whose only schema did not compile', async () => {
    status().resolves({ status: 'FAILED' });
    appsync.on(AppSync.GetIntrospectionSchemaCommand).rejects(refusal('GraphQLSchemaException'));
    expect(await schema().read()).toBeUndefined();
  });

  test.each([
    ['https://example.com/schema.graphql', 'Give it as s3://BUCKET/KEY'],
    ['s3://schemas/gone.graphql', 'cannot be read (NoSuchKey)'],
  ])('at %s is refused before anything is sent', async (DefinitionS3Location, text) => {
    s3.on(GetObjectCommand).rejects(refusal('NoSuchKey'));
    await expect(schema({ DefinitionS3Location }).create()).rejects.toThrow(text);
    expect(callsOf(appsync)).toEqual([]);
  });
});

describe('an API key', () => {
  const id = 'da2-abcdefghijklmnopqrstuvwxyz';
  const recordedByCdkd = (properties = {}) =>
    Object.assign(new Driven(apiKey, { ApiId, ...properties }), {
      made: { physicalId: `${ApiId}|${id}`, attributes: {} },
    });

  beforeEach(() => {
    appsync.on(AppSync.ListApiKeysCommand).resolves({ apiKeys: [{ id: 'da2-other' }], nextToken: 'more' });
    appsync.on(AppSync.ListApiKeysCommand, { nextToken: 'more' }).resolves({ apiKeys: [{ id, expires: 7200 }] });
  });

  test("is found on a later page by cdkd's id, and deleted alone", async () => {
    expect(apiKey.isId!(`${ApiId}|${id}`)).toBe(true);
    await recordedByCdkd().delete();
    expect(inputsOf(appsync, AppSync.DeleteApiKeyCommand)).toEqual([{ apiId: ApiId, id }]);
  });

  test('keeps its date when only its description changes, and AppSync rounding that date is no drift', async () => {
    const key = recordedByCdkd({ Expires: 7300 });
    await key.update({ ApiId, Expires: 7300, Description: 'New' });
    expect(inputsOf(appsync, AppSync.UpdateApiKeyCommand)).toEqual([{ apiId: ApiId, id, description: 'New' }]);
    expect((await key.read())!.properties.Expires).toBe(7300);
  });

  test('that has gone fails its update with the remedy', async () => {
    appsync.reset().resolves({ apiKeys: [] });
    await expect(recordedByCdkd().update({ ApiId })).rejects.toThrow('Give it a new logical id');
  });
});
