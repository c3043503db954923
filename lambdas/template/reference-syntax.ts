import type { SecretRequest } from '../contract/lookups';
import { REFERENCE, SEALED } from '../contract/references';
import { SEALED_REFERENCE, unwrap, type Wrapper } from '../contract/sealing';
import { fail, show } from './values';

export type DynamicReference =
  /** `name` ends in `:VERSION` when the reference has one. */
  | { kind: 'ssm' | 'ssm-secure'; name: string }
  | { kind: 'secretsmanager'; request: SecretRequest; jsonKey?: string }
  | { kind: 'sealed' }
  | { kind: 'wrapped'; wrapper: Wrapper; text: string };

const ONLY_SEALED = new RegExp(`^${SEALED}$`);
const OPENING = /\{\{resolve:(?:ssm|ssm-secure|secretsmanager):/;

const PARAMETER = /^((?:arn:[\w-]+:ssm:[\w-]*:\d*:)?[\w./-]+)(?::(\d*))?$/;
const SECRET = /^(arn:[\w-]+:secretsmanager:[\w-]+:\d+:secret:[^:\s]+|(?!arn:)[^:\s]+)(?::(.*))?$/;

export interface Piece {
  text: string;
  isReference: boolean;
}

/** Cuts a text into its references and the literal text between them. No piece is empty. */
export function piecesOf(text: string): Piece[] {
  return text
    .split(REFERENCE)
    .map((piece, index) => ({ text: piece, isReference: index % 2 === 1 }))
    .filter((piece) => piece.text !== '');
}

export function isSealed(reference: string): boolean {
  return ONLY_SEALED.test(reference);
}

export function holdsSealed(text: string): boolean {
  return text.search(SEALED_REFERENCE) >= 0;
}

export function mapReferences(text: string, change: (reference: string) => string): string {
  return piecesOf(text)
    .map((piece) => (piece.isReference ? change(piece.text) : piece.text))
    .join('');
}

/** Parses one whole `{{resolve:…}}`. `open` is for the sealed values inside it, which no error quotes. */
export function parseReference(reference: string, open: (text: string) => string): DynamicReference {
  if (isSealed(reference)) return { kind: 'sealed' };
  const wrapped = unwrap(reference);
  if (wrapped) return { kind: 'wrapped', ...wrapped };

  const malformed = (remedy: string): never => fail(`The dynamic reference ${show(reference)} is malformed. ${remedy}`);
  const [kind, ...segments] = open(reference.slice('{{resolve:'.length, -'}}'.length)).split(':');
  const body = segments.join(':');
  if (kind === 'ssm' || kind === 'ssm-secure') {
    const [, name, version] = PARAMETER.exec(body) ?? [];
    if (!name) return malformed(`Write {{resolve:${kind}:NAME}}, or add :VERSION with a version's number.`);
    return { kind, name: version ? `${name}:${version}` : name };
  }
  if (kind !== 'secretsmanager') return malformed('Its service must be ssm, ssm-secure or secretsmanager.');

  const [, id, rest = ''] = SECRET.exec(body) ?? [];
  const [field, jsonKey, stage, versionId, ...extra] = rest.split(':');
  if (!id || extra.length > 0 || (field && field !== 'SecretString')) {
    return malformed('Write {{resolve:secretsmanager:ID:SecretString:JSON-KEY:STAGE:VERSION-ID}}; only ID is needed.');
  }
  if (stage && versionId) return malformed('Give a version stage or a version id, not both.');
  return {
    kind,
    request: { id, ...(stage ? { stage } : {}), ...(versionId ? { versionId } : {}) },
    ...(jsonKey ? { jsonKey } : {}),
  };
}

/** Throws when a piece is a malformed reference, or literal text in which one is opened. */
export function checkPiece(piece: Piece, open: (text: string) => string): void {
  if (piece.isReference) {
    const reference = parseReference(piece.text, open);
    if (reference.kind === 'wrapped') for (const inner of piecesOf(reference.text)) checkPiece(inner, open);
    return;
  }
  const opening = OPENING.exec(piece.text);
  if (opening) {
    fail(`A dynamic reference that starts ${opening[0]} is malformed. End it with }}, and put no other inside it.`);
  }
}
