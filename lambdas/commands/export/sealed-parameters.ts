import { isObject, type Json, type JsonObject, mapValues, stringsIn } from '../../contract/json';
import { isMasked, unwrap } from '../../contract/sealing';
import { mapReferences, piecesOf } from '../../template/reference-syntax';
import { readsAws } from '../../template/secret-text';

/**
 * Takes the sealed values out of one stack's templates. CloudFormation cannot open them, and shows a template to anyone
 * who can describe the stack, so each becomes a `NoEcho` parameter. A reference to a secret in AWS stays as it is.
 */
export class SealedParameters {
  /** Each parameter's name, by its sealed value. */
  private readonly names = new Map<string, string>();

  get values(): Record<string, string> {
    return Object.fromEntries([...this.names].map(([value, name]) => [name, value]));
  }

  /** The template with a parameter in the place of each sealed value. */
  lift({ Parameters, ...sections }: JsonObject): JsonObject {
    const lifted = mapValues(sections, (section) => this.replaced(section));
    const text = JSON.stringify(lifted);
    const used = [...this.names.values()].filter((name) => text.includes(`"${name}"`) || text.includes(`{${name}}`));
    const declared = {
      ...(isObject(Parameters) && Parameters),
      ...Object.fromEntries(used.map((name) => [name, { Type: 'String', NoEcho: true }])),
    };
    return Object.keys(declared).length > 0 ? { ...lifted, Parameters: declared } : lifted;
  }

  private replaced(value: Json): Json {
    if (typeof value === 'string') return this.expressionFor(value);
    if (Array.isArray(value)) return value.map((item) => this.replaced(item));
    if (!isObject(value)) return value;
    return mapValues(value, (item, key) =>
      key === 'Fn::Sub' && typeof item === 'string'
        ? mapReferences(item, (reference) => (isMasked(reference) ? `\${${this.nameOf(reference)}}` : reference))
        : this.replaced(item),
    );
  }

  private expressionFor(text: string): Json {
    if (!isMasked(text)) return text;
    if (!readsAws(text)) return { Ref: this.nameOf(text) };
    const pieces = piecesOf(text).map(({ text: piece }): Json => {
      const wrapped = readsAws(piece) ? unwrap(piece) : undefined;
      return wrapped ? { 'Fn::Base64': this.expressionFor(wrapped.text) } : this.expressionFor(piece);
    });
    return pieces.length === 1 ? (pieces[0] ?? '') : { 'Fn::Join': ['', pieces] };
  }

  private nameOf(sealed: string): string {
    const name = this.names.get(sealed) ?? `CdkwaveSealed${this.names.size + 1}`;
    this.names.set(sealed, name);
    return name;
  }
}

/**
 * Whether a value can be written down without reading a secret from AWS. A part of a secret, or one that is escaped for
 * JSON, cannot. Its base64 can in a template, but not as the value of a parameter.
 */
export function canBeWritten(value: Json | undefined, as: 'expression' | 'parameter'): boolean {
  return stringsIn(value)
    .flatMap(piecesOf)
    .every(({ text }) => {
      const wrapped = unwrap(text);
      if (!wrapped || !readsAws(text)) return true;
      return as === 'expression' && wrapped.wrapper === 'base64' && canBeWritten(wrapped.text, as);
    });
}
