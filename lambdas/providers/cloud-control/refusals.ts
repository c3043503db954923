import { CdkwaveError } from '../../contract/errors';
import { type JsonObject, own } from '../../contract/json';
import type { Context } from '../provider';
import { noSuchType } from './resource-type';
import { unknownProperties } from './shape';
import { namingOf } from './traits';
import { isProvisionable, type SchemaSource } from './type-schema';

/** They have a meaning only inside a CloudFormation stack. */
const STACK_MACHINERY = /^AWS::CloudFormation::(WaitCondition|WaitConditionHandle|Macro)$/;
const ELSEWHERE = 'Remove it, or move it to a stack that CloudFormation deploys.';

/** Why Cloud Control would not make a resource with these properties, as far as the registry tells. */
export async function refusals(
  schemas: SchemaSource,
  context: Context,
  type: string,
  properties: JsonObject,
): Promise<string[]> {
  if (STACK_MACHINERY.test(type)) return [`It works only inside CloudFormation. ${ELSEWHERE}`];
  const schema = await schemas(context, type).catch((error: unknown) => {
    if (error instanceof CdkwaveError) return error;
    throw error;
  });
  if (schema instanceof CdkwaveError) return [schema.message];
  if (!schema) return [noSuchType(context, type)];
  if (!isProvisionable(schema)) return [`Cloud Control cannot create and delete this type. ${ELSEWHERE}`];

  const unknown = unknownProperties(schema, properties);
  if (unknown.length > 0)
    return [
      `The type has no property ${unknown.join(', ')} in ${context.env.region}. Correct or remove it in the app.`,
    ];
  const generated = namingOf(type)?.property;
  const missing = schema.required.filter((name) => name !== generated && own(properties, name) === undefined);
  return missing.length > 0 ? [`The type requires ${missing.join(', ')}. Add that in the app.`] : [];
}
