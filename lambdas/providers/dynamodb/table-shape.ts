import type { AttributeDefinition, LocalSecondaryIndexDescription, TableDescription } from '@aws-sdk/client-dynamodb';
import { type JsonObject, sameValue } from '../../contract/json';
import { updateNotSupported } from '../shared/errors';
import { indexNamed, type TableProperties, tableSchema } from './table-schema';

// The parts of a table and of an index that are fixed when it is made.

const fixedParts = tableSchema
  .pick({ KeySchema: true, AttributeDefinitions: true, LocalSecondaryIndexes: true })
  .strip();

/** The keys, their types and the local indexes need a new table. The registry says only that `KeySchema` may. */
export function replaces(previous: JsonObject, desired: JsonObject): string[] {
  const [before, after] = [previous, desired].map((properties) => fixedParts.safeParse(properties).data);
  if (!before || !after) {
    return ['KeySchema', 'LocalSecondaryIndexes'].filter(
      (name) => !sameValue(previous[name] ?? [], desired[name] ?? []),
    );
  }
  const keys = [before, ...(before.LocalSecondaryIndexes ?? [])].flatMap(({ KeySchema }) => KeySchema);
  const retyped = keys.some(({ AttributeName: name }) => {
    const type = typeOf(name, after.AttributeDefinitions);
    return type !== undefined && type !== typeOf(name, before.AttributeDefinitions);
  });
  const [oldIndexes, indexes] = [before, after].map(({ LocalSecondaryIndexes = [] }) =>
    LocalSecondaryIndexes.map((index) => shapeOf(index)).sort(),
  );
  return [
    ...(sameValue(previous.KeySchema, desired.KeySchema) ? [] : ['KeySchema']),
    ...(retyped ? ['AttributeDefinitions'] : []),
    ...(sameValue(oldIndexes, indexes) ? [] : ['LocalSecondaryIndexes']),
  ];
}

export function refuseReshapedIndexes(live: TableDescription, properties: TableProperties): void {
  for (const index of properties.GlobalSecondaryIndexes ?? []) {
    const existing = indexNamed(live, index.IndexName);
    if (existing && shapeOf(existing, live.AttributeDefinitions) !== shapeOf(index, properties.AttributeDefinitions)) {
      throw updateNotSupported(
        `The keys and projection of index ${index.IndexName}`,
        'Give the index a new name, so that it is built again.',
      );
    }
  }
}

function typeOf(name: string | undefined, definitions: AttributeDefinition[] = []): string | undefined {
  return definitions.find(({ AttributeName }) => AttributeName === name)?.AttributeType;
}

function shapeOf(index: LocalSecondaryIndexDescription, definitions?: AttributeDefinition[]): string {
  return JSON.stringify([
    index.IndexName,
    index.KeySchema?.map(({ AttributeName, KeyType }) => [AttributeName, KeyType, typeOf(AttributeName, definitions)]),
    index.Projection?.ProjectionType,
    (index.Projection?.NonKeyAttributes ?? []).toSorted(),
  ]);
}
