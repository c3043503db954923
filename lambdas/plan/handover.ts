import type { JsonObject } from '../contract/json';

/** What `export` is to give to CloudFormation. */
export interface Handover {
  /** The CDK's bucket, for the templates that CloudFormation has to read from S3. */
  bucket: string;
  notificationArns: string[];
  /** The nested stacks in the order in which they are deployed, and then the top-level stack. */
  stacks: HandedStack[];
}

/**
 * One CloudFormation stack, and the three templates that it has in turn. None of them holds a sealed value: each of
 * those is a `NoEcho` parameter.
 */
export interface HandedStack {
  scope: string;
  name: string;
  /** For all three templates, each of which is given those that it declares. The values are still sealed. */
  parameters: Record<string, string>;
  tags: Record<string, string>;
  /** Each comes after those that it refers to. A nested stack has no identifier until CloudFormation has made it. */
  imports: { logicalId: string; type: string; identifier?: Record<string, string> }[];
  /** The addresses of resources that have to be deleted before CloudFormation can make them again. */
  deletedFirst: string[];
  /** Only what is imported, with no outputs. */
  importing: JsonObject;
  /** The whole template with every resource retained, so that a rollback of this step deletes nothing. */
  retaining: JsonObject;
  /** The whole template with the app's own policies. */
  final: JsonObject;
}
