import {
  AddPermissionCommand,
  type FunctionUrlAuthType,
  GetPolicyCommand,
  LambdaClient,
  RemovePermissionCommand,
} from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { type Json, parseJson, stringsIn, valueAt } from '../../contract/json';
import type { Context, Made, Provider } from '../provider';
import { ignoring } from '../shared/errors';
import { idLike } from '../shared/ids';
import { toJson } from '../shared/properties';
import { flag, oneOf, text } from '../shared/schema';
import { immutable, runSubstep, runSubsteps } from '../shared/steps';
import { FUNCTION_BUSY, unlessMissing } from './api';

const schema = z.strictObject({
  FunctionName: text,
  Action: text,
  Principal: text,
  SourceArn: text.optional(),
  SourceAccount: text.optional(),
  PrincipalOrgID: text.optional(),
  EventSourceToken: text.optional(),
  FunctionUrlAuthType: oneOf<FunctionUrlAuthType>().optional(),
  InvokedViaFunctionUrl: flag.optional(),
});
type Properties = z.infer<typeof schema>;

const RETRY = {
  transient: [{ name: 'InvalidParameterValueException', message: /provided principal was invalid/i }],
  busy: [FUNCTION_BUSY],
};
const ALREADY_ADDED = { name: 'ResourceConflictException', message: /already exists/i };

export const permission: Provider<Properties> = {
  type: 'AWS::Lambda::Permission',
  schema,
  recovery: 'name',
  naming: { maxLength: 100 },
  isId: idLike(/^(.+\|)?[\w.-]+$/, 'Id'),
  attributesOf: (Id) => ({ Id }),

  find: async (context, { name, properties }) =>
    (await statementOf(context, properties.FunctionName, name)) === undefined ? undefined : madeOf(name),

  create: ({ aws, now }, { name, properties, checkpoint }) =>
    runSubstep(now, RETRY, checkpoint, async () => {
      const command = new AddPermissionCommand({ ...properties, StatementId: name });
      // The id is generated, so a statement that has it comes from an earlier try of this create.
      await ignoring([ALREADY_ADDED], aws.client(LambdaClient).send(command));
      return madeOf(name);
    }),

  update: immutable('A Lambda permission'),

  delete({ aws, now }, { physicalId, properties: { FunctionName }, checkpoint }) {
    const StatementId = statementIdOf(physicalId);
    const lambda = aws.client(LambdaClient);
    return runSubsteps(now, RETRY, checkpoint, [
      () => unlessMissing(lambda.send(new RemovePermissionCommand({ FunctionName, StatementId }))),
    ]);
  },

  async read(context, { physicalId, properties }) {
    const statement = await statementOf(context, properties.FunctionName, statementIdOf(physicalId));
    if (statement === undefined) return undefined;
    const condition = (operator: string, key: string): Json | undefined =>
      valueAt(statement, ['Condition', operator, key]);
    const [principal] = stringsIn(valueAt(statement, ['Principal']));
    // Lambda stores an account's id as the ARN of its root.
    const isAccount = principal === `arn:${context.env.partition}:iam::${properties.Principal}:root`;
    return {
      attributes: madeOf(physicalId).attributes,
      properties: toJson({
        FunctionName: properties.FunctionName,
        Action: valueAt(statement, ['Action']),
        Principal: isAccount ? properties.Principal : principal,
        SourceArn: condition('ArnLike', 'AWS:SourceArn'),
        SourceAccount: condition('StringEquals', 'AWS:SourceAccount'),
        PrincipalOrgID: condition('StringEquals', 'aws:PrincipalOrgID'),
        EventSourceToken: condition('StringEquals', 'lambda:EventSourceToken'),
        FunctionUrlAuthType: condition('StringEquals', 'lambda:FunctionUrlAuthType'),
        InvokedViaFunctionUrl: flag.safeParse(condition('Bool', 'lambda:InvokedViaFunctionUrl')).data,
      }),
    };
  },
};

/** An imported one may have Cloud Control's identifier, which is `function|statement`. */
function statementIdOf(physicalId: string): string {
  return physicalId.slice(physicalId.lastIndexOf('|') + 1);
}

function madeOf(Id: string): Made {
  return { physicalId: Id, attributes: { Id } };
}

async function statementOf({ aws }: Context, FunctionName: string, id: string): Promise<Json | undefined> {
  const answer = await unlessMissing(aws.client(LambdaClient).send(new GetPolicyCommand({ FunctionName })));
  const statements = valueAt(parseJson(answer?.Policy ?? '{}'), ['Statement']);
  return Array.isArray(statements) ? statements.find((statement) => valueAt(statement, ['Sid']) === id) : undefined;
}
