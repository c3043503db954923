import { AppSync } from '@aws-sdk/client-appsync';
import { S3 } from '@aws-sdk/client-s3';
import { make, type Row } from '../../support/conformance';

const api = async () =>
  (await new AppSync().createGraphqlApi({ name: 'Books', authenticationType: 'API_KEY' })).graphqlApi!.apiId!;
const schemaOf = async (apiId: string) =>
  Buffer.from((await new AppSync().getIntrospectionSchema({ apiId, format: 'SDL' })).schema!).toString();
const inDays = (days: number) => Math.floor(Date.now() / 1000) + days * 86_400;

const [ONE, TWO] = ['type Query { title: String }', 'type Query { title: String, pages: Int }'];
const skip = { remove: 'It needs its definition.', delete: 'AppSync cannot take a schema off an API.' };

export const rows: Row[] = [
  {
    type: 'AWS::AppSync::GraphQLSchema',
    skip,
    async setUp() {
      const ApiId = await api();
      return {
        create: { ApiId, Definition: ONE },
        async check({ made }) {
          expect([await schemaOf(ApiId), made.ref]).toEqual([ONE, `${ApiId}GraphQLSchema`]);
        },
        update: { Definition: TWO },
      };
    },
  },
  {
    type: 'AWS::AppSync::GraphQLSchema',
    variant: 'from S3',
    skip,
    async setUp() {
      const [ApiId, Bucket] = [await api(), (await make('AWS::S3::Bucket')).Ref];
      await new S3().putObject({ Bucket, Key: 'one.graphql', Body: ONE });
      await new S3().putObject({ Bucket, Key: 'two.graphql', Body: TWO });
      return {
        create: { ApiId, DefinitionS3Location: `s3://${Bucket}/one.graphql` },
        check: async () => expect(await schemaOf(ApiId)).toBe(ONE),
        update: { DefinitionS3Location: `s3://${Bucket}/two.graphql` },
      };
    },
  },
  {
    type: 'AWS::AppSync::ApiKey',
    async setUp() {
      const ApiId = await api();
      await new AppSync().createApiKey({ apiId: ApiId, description: "A stranger's" });
      return {
        create: { ApiId, Description: 'one', Expires: inDays(30) },
        async check({ made }) {
          const { apiKeys } = await new AppSync().listApiKeys({ apiId: ApiId });
          const key = apiKeys!.find(({ description }) => description === 'one')!.id!;
          expect(made.attributes.ApiKey).toBe(key);
          expect(made.ref).toBe(`arn:aws:appsync:us-east-1:000000000000:apis/${ApiId}/apikey/${key}`);
          expect(made.physicalId).not.toContain(key);
        },
        update: { Description: 'two', Expires: inDays(60) },
        remove: { Description: undefined, Expires: expect.closeTo(inDays(7), -4) },
      };
    },
  },
];
