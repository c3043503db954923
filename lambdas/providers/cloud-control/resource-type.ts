import { CdkwaveError } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import { specOf } from '../../plan/spec';
import type { Context, Made, Tags } from '../provider';
import { described, parseModel, readModel } from './model';
import { coerced } from './shape';
import { withTags } from './tags';
import type { SchemaSource, TypeSchema } from './type-schema';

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

  /** A template's properties as Cloud Control takes them. */
  async desiredState(context: Context, properties: JsonObject, tags: Tags): Promise<JsonObject> {
    const schema = await this.schema(context);
    return withTags(this.name, schema, coerced(schema, properties), tags);
  }

  /** After a request has succeeded. It never fails: an attribute that is missing is read when something needs it. */
  async made(context: Context, physicalId: string, properties: JsonObject, reportedModel?: string): Promise<Made> {
    const [model, schema] = await Promise.all([
      readModel(context, this.name, physicalId).catch(() => undefined),
      specOf(this.name) ? undefined : this.schema(context).catch(() => undefined),
    ]);
    const known = { ...parseModel(reportedModel), ...model };
    const { ref } = described(this.name, physicalId, { ...properties, ...known });
    return { ...described(this.name, physicalId, known, schema), ref };
  }
}
