import { CloudFormationClient, DescribeTypeCommand } from '@aws-sdk/client-cloudformation';
import * as z from 'zod';
import { CdkwaveError, isNamed, messageOf } from '../../contract/errors';
import { type JsonObject, jsonObject, parseJson } from '../../contract/json';
import type { Context } from '../provider';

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
  conditionallyCreateOnly: Path[];
  /** The parts of Cloud Control's identifier, in its order. A nested one has dots. */
  identifier: string[];
  required: string[];
}

/** Undefined for a type that the region does not have. */
export type SchemaSource = (context: Context, type: string) => Promise<TypeSchema | undefined>;

const TYPE_NAME = /^[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}$/;

const KEPT_FOR_MS = 15 * 60_000;

const paths = z
  .array(z.string().transform((pointer) => withoutItems(pointer.split('/').slice(2))))
  .default([])
  .transform((all) => all.filter((path) => path.length > 0));

const registered = z.object({
  handlers: jsonObject.default({}),
  readOnlyProperties: paths,
  writeOnlyProperties: paths,
  createOnlyProperties: paths,
  conditionalCreateOnlyProperties: paths,
  primaryIdentifier: paths,
  required: z.array(z.string()).default([]),
});

function withoutItems(path: string[]): Path {
  return path.filter((key) => key !== '*');
}

/** The schemas of AWS's own types that one process has read. It outlives an invocation, so each is kept only a while. */
export class RecentSchemas {
  private readonly kept = new Map<string, { schema: TypeSchema; until: number }>();

  /** A type that is missing or an extension is always asked for, because the user may have just activated it. */
  async get(context: Context, type: string): Promise<TypeSchema | undefined> {
    const key = keyOf(context, type);
    const kept = this.kept.get(key);
    if (kept && context.now() < kept.until) return kept.schema;
    const schema = await describe(context, type);
    if (schema && type.startsWith('AWS::')) this.kept.set(key, { schema, until: context.now() + KEPT_FOR_MS });
    return schema;
  }
}

/**
 * For one invocation, in which a type's schema never changes. DescribeType is throttled early, so it is asked once for
 * each type and region. A failure is not remembered.
 */
export function registrySchemas(recent = new RecentSchemas()): SchemaSource {
  const answers = new Map<string, Promise<TypeSchema | undefined>>();
  return (context, type) => {
    const key = keyOf(context, type);
    const answer = answers.get(key) ?? recent.get(context, type);
    answers.set(key, answer);
    answer.catch(() => answers.delete(key));
    return answer;
  };
}

function keyOf({ env }: Context, type: string): string {
  return `${env.account} ${env.region} ${type}`;
}

export function isProvisionable({ handlers }: TypeSchema): boolean {
  return ['create', 'delete'].every((handler) => handlers.includes(handler));
}

async function describe({ aws }: Context, TypeName: string): Promise<TypeSchema | undefined> {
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
      conditionallyCreateOnly: parsed.conditionalCreateOnlyProperties,
      identifier: parsed.primaryIdentifier.map((path) => path.join('.')),
      required: parsed.required,
    };
  } catch (cause) {
    if (isNamed(cause, 'TypeNotFoundException')) return undefined;
    if (!isNamed(cause, 'AccessDenied', 'AccessDeniedException')) throw cause;
    const remedy = 'Allow cloudformation:DescribeType to the plan and deploy roles, in any SCP or boundary as well.';
    throw new CdkwaveError(
      'ACCESS_DENIED',
      `The schema of ${TypeName} could not be read: ${messageOf(cause)}. ${remedy}`,
      { cause },
    );
  }
}
