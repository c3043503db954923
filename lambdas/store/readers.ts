// All of the store that the CLI may use.
export { FeedReader } from './feed';
export { getJson, type Objects } from './objects';
export { S3Objects } from './s3-objects';
export { StateBucket } from './state-bucket';
export { kmsDataKeys, Vault } from './vault';
