import type { Pin } from '../../contract/journal';
import { isObject, type JsonObject, own } from '../../contract/json';

const CODE_PROPERTIES: Record<string, string> = {
  'AWS::Lambda::Function': 'Code',
  'AWS::Lambda::LayerVersion': 'Content',
};

/** Where a resource's code lies in S3, if the template names the object and leaves its version open. */
export function codeOf(type: string, properties: JsonObject): Omit<Pin, 'version'> | undefined {
  const property = own(CODE_PROPERTIES, type) ?? '';
  const code = own(properties, property);
  if (!isObject(code) || code.S3ObjectVersion !== undefined) return undefined;
  const { S3Bucket: bucket, S3Key: key } = code;
  return typeof bucket === 'string' && typeof key === 'string' ? { property, bucket, key } : undefined;
}

/** Properties as a provider gets them. Those in state never hold the version, so it is never seen as a change. */
export function pinned(type: string, properties: JsonObject, pin: Pin | undefined): JsonObject {
  const code = pin && codeOf(type, properties);
  if (!pin || code?.bucket !== pin.bucket || code.key !== pin.key) return properties;
  return {
    ...properties,
    [pin.property]: { ...(properties[pin.property] as JsonObject), S3ObjectVersion: pin.version },
  };
}
