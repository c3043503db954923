import { CloudFormationClient, DescribeTypeCommand } from '@aws-sdk/client-cloudformation';
import * as z from 'zod';
import { faultOf } from '../../aws/faults';
import { CdkwaveError, isNamed, messageOf } from '../../contract/errors';
import { type JsonObject, jsonObject, parseJson } from '../../contract/json';
import type { Context } from '../provider';
import { specOf } from '../spec';

/** Property names from the top down. Where a value is a list, the rest of the path applies to each item. */
export type Path = string[];

/** What CloudFormation's registry says of a type. */
export interface TypeSchema {
  /** Its JSON Schema. */
  root: JsonObject;
  handlers: string[];
  readOnly: Path[];
  writeOnly: Path[];
  createOnly: Path[];
}

/** Undefined for a type that the region does not have. */
export type SchemaSource = (context: Context, type: string) => Promise<TypeSchema | undefined>;

const TYPE_NAME = /^[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}$/;

const paths = z
  .array(z.string().transform((pointer) => withoutItems(pointer.split('/').slice(2))))
  .default([])
  .transform((all) => all.filter((path) => path.length > 0));

const registered = z.object({
  handlers: jsonObject.default({}),
  readOnlyProperties: paths,
  writeOnlyProperties: paths,
  createOnlyProperties: paths,
});

function withoutItems(path: string[]): Path {
  return path.filter((key) => key !== '*');
}

/** Asks once for each type and region, because DescribeType is throttled early. A failure is not remembered. */
export function registrySchemas(onEmulator: boolean): SchemaSource {
  const answers = new Map<string, Promise<TypeSchema | undefined>>();
  return (context, type) => {
    const key = `${context.env.region} ${type}`;
    const answer = answers.get(key) ?? describe(context, type, onEmulator);
    answers.set(key, answer);
    answer.catch(() => answers.delete(key));
    return answer;
  };
}

async function describe({ aws }: Context, TypeName: string, onEmulator: boolean): Promise<TypeSchema | undefined> {
  if (!TYPE_NAME.test(TypeName)) return undefined;
  try {
    const command = new DescribeTypeCommand({ Type: 'RESOURCE', TypeName });
    const { Schema = '{}', ProvisioningType } = await aws.client(CloudFormationClient).send(command);
    const root = jsonObject.parse(parseJson(Schema));
    const parsed = registered.parse(root);
    return {
      root,
      handlers: ProvisioningType === 'NON_PROVISIONABLE' ? [] : Object.keys(parsed.handlers),
      readOnly: parsed.readOnlyProperties,
      writeOnly: parsed.writeOnlyProperties,
      createOnly: parsed.createOnlyProperties,
    };
  } catch (cause) {
    if (isNamed(cause, 'TypeNotFoundException')) return undefined;
    if (faultOf(cause) !== 'refused') throw cause;
    if (onEmulator) return fromSpec(TypeName);
    if (!isNamed(cause, 'AccessDenied', 'AccessDeniedException')) throw cause;
    const remedy = 'Allow cloudformation:DescribeType to the plan and deploy roles, in any SCP or boundary as well.';
    throw new CdkwaveError(
      'ACCESS_DENIED',
      `The schema of ${TypeName} could not be read: ${messageOf(cause)}. ${remedy}`,
      { cause },
    );
  }
}

/** The emulator has no registry. Our own table knows only the top level of a type, and nothing of its handlers. */
function fromSpec(type: string): TypeSchema | undefined {
  const spec = specOf(type);
  if (!spec) return undefined;
  return {
    root: { properties: Object.fromEntries(spec.properties.map((name) => [name, {}])) },
    handlers: ['create', 'read', 'update', 'delete'],
    readOnly: [],
    writeOnly: [],
    createOnly: spec.createOnly.map(withoutItems),
  };
}
