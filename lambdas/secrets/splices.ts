import type { Environment } from '../contract/environment';
import { isMasked } from '../contract/sealing';
import { UNKNOWN } from '../template/compiled';
import { piecesOf } from '../template/reference-syntax';

// Earlier releases turned any text that matched a secret into that secret's reference. With a secret whose field
// `region` is `us-east-1`, they stored `arn:aws:lambda:{{resolve:…}}:…`, which names another resource once the
// secret is rotated. A reference that stands where no template put it is a "splice". These rules need no secret.

/** What each spliced reference stands for. */
export type Fills = Map<string, string>;

/** The references in a text that are read from AWS. A sealed value never changes, so it is harmless anywhere. */
export function secretReferencesIn(text: string): string[] {
  return piecesOf(text).flatMap(({ text: piece, isReference }) =>
    isReference && !isMasked(piece) && piece !== UNKNOWN ? [piece] : [],
  );
}

/** What the references of `spliced` would have to be for it to read `actual`. Undefined if nothing would do. */
export function fillsBetween(spliced: string, actual: string): Fills | undefined {
  const pieces = piecesOf(spliced);
  const fills: Fills = new Map();
  let at = 0;
  for (const [index, { text, isReference }] of pieces.entries()) {
    let part = isReference ? fills.get(text) : text;
    if (part === undefined) {
      const next = pieces[index + 1];
      if (next?.isReference) return undefined;
      const isLast = index + 2 === pieces.length;
      const end = !next ? actual.length : isLast ? actual.lastIndexOf(next.text) : actual.indexOf(next.text, at + 1);
      if (end <= at) return undefined;
      part = actual.slice(at, end);
      fills.set(text, part);
    }
    if (!actual.startsWith(part, at)) return undefined;
    at += part.length;
  }
  return at === actual.length ? fills : undefined;
}

/** The fills of the references that stand where an ARN or a host name of AWS has its partition, region or account. */
export function fillsByPlace(text: string, env: Environment): Fills {
  const pieces = piecesOf(text);
  const fills: Fills = new Map();
  let before = '';
  for (const [index, piece] of pieces.entries()) {
    const value = piece.isReference ? valueBetween(before, pieces[index + 1]?.text ?? '', env) : undefined;
    if (value !== undefined && secretReferencesIn(piece.text).length > 0) fills.set(piece.text, value);
    before += piece.isReference ? 'x' : piece.text;
  }
  return fills;
}

function valueBetween(before: string, after: string, env: Environment): string | undefined {
  const start = before.slice(-200);
  if (after.startsWith(':')) {
    if (/\barn:$/.test(start)) return env.partition;
    if (/\barn:[\w-]+:[\w-]+:$/.test(start)) return env.region;
    if (/\barn:[\w-]+:[\w-]+:[\w-]*:$/.test(start)) return env.account;
  }
  const endsHost = [env.urlSuffix, `rds.${env.urlSuffix}`, 'on.aws'].some((end) => after.startsWith(`.${end}`));
  // In `NAME.SERVICE.amazonaws.com` and in a service principal, the label before the suffix is not a region.
  if (endsHost && /[\w-]\.$|s3-website-$/.test(start)) return env.region;
  if (after.startsWith('.dkr.ecr.') || (after.startsWith('/') && start.endsWith(`.${env.urlSuffix}/`)))
    return env.account;
  return undefined;
}

/** The text with those of its references that have a fill put right. */
export function filled(text: string, fills: Fills): string {
  return piecesOf(text)
    .map((piece) => fills.get(piece.text) ?? piece.text)
    .join('');
}

/** Whether `spliced` reads `actual` once some of its references are filled. The others may be the template's own. */
export function readsAs(spliced: string, actual: string, fills: Fills): boolean {
  let at = 0;
  for (const { text } of piecesOf(spliced)) {
    const part = [text, fills.get(text)].find((each) => each !== undefined && actual.startsWith(each, at));
    if (part === undefined) return false;
    at += part.length;
  }
  return at === actual.length;
}
