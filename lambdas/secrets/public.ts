import type { Environment } from '../contract/environment';

// Text that is public whatever a secret holds. A secret's field may well be a region, or the name of a table.

const ARN = /^arn:[\w-]+:[\w-]+:[\w-]*:\w*:[^\s"]+$/;
const HOST = /^(?:(?:https?|wss):\/\/)?[\w.-]+\.(?:amazonaws\.com(?:\.cn)?|on\.aws|cloudfront\.net)(?::\d+)?\/?$/;

/** An ARN up to its resource's name, and the end of one of AWS's host names. */
const FRAMES = /\barn:[\w-]+:[\w-]+:[\w-]*:\w*:(?:[A-Za-z-]+[:/])?|\.(?:[a-z0-9-]{1,30}\.){0,2}amazonaws\.com/g;

/** Whether the whole text is an ARN, or a host name that AWS gave out. */
export function isAwsName(text: string): boolean {
  return ARN.test(text) || HOST.test(text);
}

export function textsOf({ account, region, partition, urlSuffix }: Environment): string[] {
  return [account, region, partition, urlSuffix];
}

/** Whether `secret` occurs in `text` other than as a part of one of the `open` texts, or of an ARN's fixed fields. */
export function occursPrivately(text: string, secret: string, open: string[]): boolean {
  const places = placesOf(secret, text);
  if (places.length === 0) return false;
  const spans = [...open, ...(text.match(FRAMES) ?? [])]
    .filter((each) => each.includes(secret))
    .flatMap((each) => placesOf(each, text).map((start) => ({ start, end: start + each.length })));
  return places.some((at) => !spans.some(({ start, end }) => start <= at && at + secret.length <= end));
}

function placesOf(part: string, text: string): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) places.push(at);
  return places;
}
