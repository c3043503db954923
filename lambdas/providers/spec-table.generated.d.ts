/** Each resource type's `TypeSpec` as JSON text, so that a Lambda parses only the types that it meets. */
export declare const table: Record<string, string>;
