import {
  CreateAccessKeyCommand,
  DeleteAccessKeyCommand,
  IAMClient,
  ListAccessKeysCommand,
  type StatusType,
  UpdateAccessKeyCommand,
} from '@aws-sdk/client-iam';
import * as z from 'zod';
import { type Context, done, type Existing, type Provider, type Step } from '../provider';
import { present } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { toJson } from '../shared/properties';
import { number, oneOf, text } from '../shared/schema';
import { runSubstep, runSubsteps } from '../shared/steps';
import { IAM_RETRY, unlessMissing } from './api';

/** `Serial` is never sent: changing it replaces the key. */
const schema = z.strictObject({ UserName: text, Serial: number.optional(), Status: oneOf<StatusType>().optional() });
type Properties = z.infer<typeof schema>;

export const accessKey: Provider<Properties> = {
  type: 'AWS::IAM::AccessKey',
  schema,
  // A key has no name, tag or client token, and its secret is told only once.
  recovery: 'none',
  isId: idLike(PLAIN, 'Id'),
  attributesOf: (Id) => ({ Id }),

  create: ({ aws, now }, { properties: { UserName }, checkpoint }) =>
    runSubstep(now, IAM_RETRY, checkpoint, async () => {
      const { AccessKey } = await aws.client(IAMClient).send(new CreateAccessKeyCommand({ UserName }));
      const Id = present(AccessKey?.AccessKeyId, 'access key id');
      const SecretAccessKey = present(AccessKey?.SecretAccessKey, 'secret access key');
      return { physicalId: Id, attributes: { Id, SecretAccessKey }, secretAttributes: ['SecretAccessKey'] };
    }),

  complete: async (context, request) =>
    (request.properties.Status ?? 'Active') === 'Active' ? done() : setStatus(context, request),

  update: setStatus,

  delete: ({ aws, now }, { physicalId: AccessKeyId, properties: { UserName }, checkpoint }) =>
    runSubsteps(now, IAM_RETRY, checkpoint, [
      () => unlessMissing(aws.client(IAMClient).send(new DeleteAccessKeyCommand({ UserName, AccessKeyId }))),
    ]),

  async read({ aws }, { physicalId: Id, properties: { UserName } }) {
    // A user has two keys at most, so there is one page.
    const keys = await unlessMissing(aws.client(IAMClient).send(new ListAccessKeysCommand({ UserName })));
    const live = keys?.AccessKeyMetadata?.find(({ AccessKeyId }) => AccessKeyId === Id);
    return live && { properties: toJson({ UserName, Status: live.Status }), attributes: { Id } };
  },
};

function setStatus(
  { aws, now }: Context,
  { physicalId, properties, checkpoint }: Existing<Properties>,
): Promise<Step<undefined>> {
  const { UserName, Status = 'Active' } = properties;
  return runSubsteps(now, IAM_RETRY, checkpoint, [
    () => aws.client(IAMClient).send(new UpdateAccessKeyCommand({ UserName, AccessKeyId: physicalId, Status })),
  ]);
}
