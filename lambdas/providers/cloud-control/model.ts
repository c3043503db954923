import { CloudControlClient, GetResourceCommand } from '@aws-sdk/client-cloudcontrol';
import { isObject, type Json, type JsonObject, own, parseJson, valueAt } from '../../contract/json';
import type { Context, Made } from '../provider';
import { formatRef } from '../refs';
import { ignoring } from '../shared/errors';
import { specOf } from '../spec';
import { birthmarkAttributeOf, credentialsAmong } from './traits';
import type { TypeSchema } from './type-schema';

/** A resource's properties and attributes together, as Cloud Control has them. Undefined if it is not there. */
export async function readModel(
  { aws }: Context,
  TypeName: string,
  Identifier: string,
): Promise<JsonObject | undefined> {
  const read = aws.client(CloudControlClient).send(new GetResourceCommand({ TypeName, Identifier }));
  const answer = await ignoring(['ResourceNotFoundException'], read);
  return answer && parseModel(answer.ResourceDescription?.Properties);
}

/** A parser's error would quote the text, which may hold a credential. */
export function parseModel(text = '{}'): JsonObject {
  try {
    const model = parseJson(text);
    return isObject(model) ? model : {};
  } catch {
    return {};
  }
}

/** Undefined unless there are some, and all are known. */
function textsOf(parts: (Json | undefined)[]): string[] | undefined {
  const known = parts.filter((part) => typeof part === 'string' || typeof part === 'number');
  return parts.length > 0 && known.length === parts.length ? known.map(String) : undefined;
}

const partIn = (model: JsonObject, name: string): Json | undefined =>
  own(model, name) ?? valueAt(model, name.split(/[./]/));

/** The registry has the last word. Our own table serves where no call can be made. */
function identifierNames(type: string, schema: TypeSchema | undefined): string[] {
  return schema?.identifier.length ? schema.identifier : (specOf(type)?.identifier ?? []);
}

/** The identifier, where the properties decide all of it. */
export function identifierIn(type: string, properties: JsonObject, schema?: TypeSchema): string | undefined {
  return textsOf(identifierNames(type, schema).map((name) => partIn(properties, name)))?.join('|');
}

/** A part that is named as an ARN is sometimes a bare id, and then says nothing of the ARN. */
function partsOf(type: string, physicalId: string, schema: TypeSchema | undefined): JsonObject {
  const names = identifierNames(type, schema);
  const values = names.length === 1 ? [physicalId] : physicalId.split('|');
  const parts = values.length === names.length ? names.map((name, index) => [name, values[index] ?? ''] as const) : [];
  return Object.fromEntries(parts.filter(([name, value]) => !/Arn$/i.test(name) || value.startsWith('arn:')));
}

/** Undefined where `Ref` is the identifier, or where only a read can tell. */
function refOf(type: string, physicalId: string, parts: JsonObject, model: JsonObject): string | undefined {
  // An event rule is known by its ARN, and referred to by its bus and name.
  if (type === 'AWS::Events::Rule') return /:rule\/(.+)$/.exec(physicalId)?.[1]?.replace(/\/(?=[^/]*$)/, '|');
  const { ref = [], refFormat } = specOf(type) ?? {};
  const values = textsOf(ref.map((name) => own(parts, name) ?? partIn(model, name)));
  return values && (refFormat === undefined ? values.join('|') : formatRef(refFormat, values));
}

/** Only for a model that was read: the one that a request reports may spell a time differently. */
export function birthmarkIn(type: string, model: JsonObject | undefined): string | undefined {
  const value = own(model, birthmarkAttributeOf(type) ?? '');
  return (typeof value === 'string' && value !== '') || typeof value === 'number' ? String(value) : undefined;
}

export function attributesOfId(type: string, physicalId: string): JsonObject {
  const { attributes, ref, secretAttributes = [] } = fromModel(type, physicalId, {});
  const open = Object.entries(attributes).filter(([name]) => !secretAttributes.includes(name));
  return { ...Object.fromEntries(open), ...(ref === undefined ? {} : { Ref: ref }) };
}

/** The schema names the attributes that are newer than our table, and those of a third party's type. */
function attributeNames(type: string, schema: TypeSchema | undefined): string[] {
  const { attributes = [], properties = [] } = specOf(type) ?? {};
  const known = new Set([...attributes, ...properties].map((name) => name.split('.')[0]));
  const newer = (schema?.readOnly ?? []).filter(([first]) => !known.has(first));
  return [...attributes, ...newer.map((path) => path.join('.'))];
}

export function fromModel(type: string, physicalId: string, model: JsonObject, schema?: TypeSchema): Made {
  const names = attributeNames(type, schema);
  const parts = partsOf(type, physicalId, schema);
  const attributes = Object.fromEntries(
    names.flatMap((name) => {
      const value = partIn(model, name) ?? own(parts, name) ?? null;
      const unassigned = value === null || (value === '' && type.startsWith('AWS::EC2::'));
      return unassigned ? [] : [[name, value]];
    }),
  );
  const ref = refOf(type, physicalId, parts, model);
  const secretAttributes = credentialsAmong(type, names).filter((name) => Object.hasOwn(attributes, name));
  return { physicalId, attributes, ref: ref === physicalId ? undefined : ref, secretAttributes };
}
