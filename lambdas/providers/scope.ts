const GLOBAL = /^AWS::(IAM|Route53|CloudFront|Organizations)::|^AWS::S3::Bucket(Policy)?$/;

/** Whether a type's names are shared by all regions, so that stacks in different ones can collide. */
export function isGlobalType(type: string): boolean {
  return GLOBAL.test(type);
}
