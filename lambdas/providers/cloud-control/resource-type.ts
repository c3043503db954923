import { CdkwaveError } from '../../contract/errors';
import { isObject, type JsonObject } from '../../contract/json';
import type { Registered } from '../catalog';
import type { Context, Identity, Made, Tags } from '../provider';
import { specOf } from '../spec';
import { birthmarkIn, fromModel, parseModel, readModel } from './model';
import { coerced, declares } from './shape';
import { tagsOf, withTags } from './tags';
import { isProvisionable, type SchemaSource, type TypeSchema } from './type-schema';

export function noSuchType({ env }: Context, type: string): string {
  return `The type ${type} does not exist in ${env.region}. Check its spelling, or activate it there if it is an extension.`;
}

/** One type, with the way to its schema. */
export class ResourceType {
  constructor(
    readonly name: string,
    private readonly schemas: SchemaSource,
  ) {}

  async schema(context: Context): Promise<TypeSchema> {
    const schema = await this.schemas(context, this.name);
    if (!schema) throw new CdkwaveError('RESOURCE_FAILED', noSuchType(context, this.name));
    return schema;
  }

  /** Undefined for a type that the region does not have, or that cannot be provisioned. */
  async registered(context: Context): Promise<Registered | undefined> {
    const schema = await this.schemas(context, this.name);
    if (!schema || !isProvisionable(schema)) return undefined;
    const { root, handlers, createOnly, conditionallyCreateOnly, identifier } = schema;
    if (handlers.includes('update')) return { createOnly, conditionallyCreateOnly, identifier };
    const everything = Object.keys(isObject(root.properties) ? root.properties : {}).map((name) => [name]);
    return { createOnly: everything, conditionallyCreateOnly: [], identifier };
  }

  /** A template's properties as Cloud Control takes them. */
  async desiredState(context: Context, properties: JsonObject, tags: Tags): Promise<JsonObject> {
    const schema = await this.schema(context);
    return withTags(this.name, schema, coerced(schema, properties), tags);
  }

  /**
   * `tags` is left out where a read never shows them, because missing tags would be taken as proof of another owner.
   */
  async identityOf(context: Context, model: JsonObject): Promise<Identity> {
    const birthmark = birthmarkIn(this.name, model);
    const property = specOf(this.name)?.tags?.property;
    if (property === undefined) return { birthmark };
    const schema = await this.schema(context);
    const isShown = declares(schema, property) && !schema.writeOnly.some(([first]) => first === property);
    return { birthmark, tags: isShown ? () => Promise.resolve(tagsOf(this.name, model)) : undefined };
  }

  /** After a request has succeeded. It never fails: an attribute that is missing is read when something needs it. */
  async made(context: Context, physicalId: string, properties: JsonObject, reportedModel?: string): Promise<Made> {
    const [model, schema] = await Promise.all([
      readModel(context, this.name, physicalId).catch(() => undefined),
      this.schema(context).catch(() => undefined),
    ]);
    const known = { ...parseModel(reportedModel), ...model };
    const { ref } = fromModel(this.name, physicalId, { ...properties, ...known }, schema);
    return { ...fromModel(this.name, physicalId, known, schema), ref, birthmark: birthmarkIn(this.name, model) };
  }
}
