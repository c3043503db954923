import type { Environment } from '../contract/environment';
import { isObject, parseJson } from '../contract/json';
import { hasReference } from '../contract/references';
import { regionName } from '../contract/request';
import type { FindingKind } from '../contract/scrub';
import { encodeAs, MASK, SEALED_REFERENCE, type Sealer, unwrap, wrap } from '../contract/sealing';
import { isAwsName, textsOf } from '../secrets/public';
import { isDistinctive, replaceAll, SHORTEST_MATCH, spellingsOf } from '../secrets/spellings';
import { isSealed, mapReferences, piecesOf } from '../template/reference-syntax';
import type { Reading, SecretReader } from './secret-reader';

/** Stands in an expected text for a part that cannot be worked out. */
export const HOLE = '\u0000';

/** The keys with which AWS describes a database in its secret. Resources have these values in their own right. */
const DESCRIPTIVE = /^(engine|host|port|dbname|username|db(Instance|Cluster)Identifier)$/;

/** The names of fields that hold a credential, and not its name or its id. */
const CREDENTIAL = /(pass(word|phrase)?|pwd|secret|token|key)$/i;
const SHORTEST_TELLING = 12;

/** A text to search for. */
export interface Needle {
  text: string;
  /** The value that it spells. */
  plaintext: string;
  reference: string;
  /** Only a `secret` is what its reference gives today. */
  kind: FindingKind;
  descriptive?: boolean;
  /** Where a template spells it out, or a key holds it, that is no coincidence, as it would be for `postgres`. */
  isTelling?: boolean;
}

/** The references that a stack once had. Of a secret that only they name, only a telling value is searched for. */
export interface Former {
  references: string[];
  /** The strings of the templates and parameters that it has now. */
  sources: string[];
}

/** The references to AWS in a text, those inside wrappers too. */
export function referencesInText(text: string): string[] {
  return piecesOf(text).flatMap((piece) => {
    if (!piece.isReference || isSealed(piece.text)) return [];
    const wrapped = unwrap(piece.text);
    return wrapped ? referencesInText(wrapped.text) : [piece.text];
  });
}

/** The password and the like in a secret that is JSON. Whoever is given the whole secret may repeat just those. */
function credentialsIn(secret: string): string[] {
  try {
    const fields = parseJson(secret);
    return Object.entries(isObject(fields) ? fields : {}).flatMap(([key, value]) =>
      typeof value === 'string' && CREDENTIAL.test(key) ? [value] : [],
    );
  } catch {
    return [];
  }
}

/** The secrets of one stack. They live in memory alone. */
export class KnownSecrets {
  /** Longest first. */
  needles: Needle[] = [];
  readonly readings = new Map<string, Reading>();

  constructor(
    readonly sealer: Sealer,
    readonly env: Environment,
    private readonly stackName: string,
  ) {}

  /** Text that is public although a secret holds it. It is never searched for, only replaced where a template says. */
  isPublic(text: string): boolean {
    const isOurs = [...textsOf(this.env), this.stackName].some((each) => each.includes(text));
    return isOurs || isAwsName(text) || regionName.safeParse(text.replace(/(?<=\d)[a-z]$/, '')).success;
  }

  /** Looks up every reference in `texts`. Where two have one value, the earlier is the one that replaces it. */
  async learn(texts: string[], reader: SecretReader, former: Former = { references: [], sources: [] }): Promise<void> {
    const present = new Set([...this.readings.keys(), ...texts.flatMap(referencesInText)]);
    const references = [...new Set([...present, ...former.references])].filter((each) => !this.hasHole(each));
    const readings = await Promise.all(references.map(async (each) => [each, await reader.read(each)] as const));
    for (const [reference, reading] of readings) this.readings.set(reference, reading);

    const found: Needle[] = [];
    for (const [reference, { current, earlier, jsonKey = '' }] of this.readings) {
      const descriptive = DESCRIPTIVE.test(jsonKey);
      const isCredential = CREDENTIAL.test(jsonKey || 'secret');
      const values = [current ?? '', ...earlier];
      for (const plaintext of [...values, ...values.flatMap(credentialsIn)]) {
        if (plaintext.length < SHORTEST_MATCH || this.isPublic(plaintext)) continue;
        const verbatim = plaintext === current ? 'secret' : values.includes(plaintext) ? 'earlier-version' : 'encoded';
        const isTelling = plaintext.length >= SHORTEST_TELLING || (isDistinctive(plaintext) && isCredential);
        // A field that is no credential may have been a setting, which the app has since taken over.
        const isSetting = !isCredential && former.sources.some((text) => text.includes(plaintext));
        if (!present.has(reference) && (!isTelling || isSetting)) continue;
        for (const text of spellingsOf(plaintext)) {
          const kind = text === plaintext ? verbatim : 'encoded';
          found.push({ text, plaintext, reference, descriptive, isTelling, kind });
        }
      }
    }
    const byText = new Map<string, Needle>();
    for (const needle of [...found.filter(({ kind }) => kind === 'secret'), ...found]) {
      // A secret whose value is another one's reference cannot be told from it.
      const isReference = this.readings.get(needle.text)?.current !== undefined;
      if (!byText.has(needle.text) && !isReference) byText.set(needle.text, needle);
    }
    this.needles = [...byText.values()].sort((a, b) => b.text.length - a.text.length);
  }

  /** What is searched for in live resources: a secret that is part of `names` has to stay wherever they are repeated. */
  needlesBut(names: string): Needle[] {
    return this.needles.filter(
      ({ text, plaintext, descriptive }) => !descriptive && !names.includes(plaintext) && !names.includes(text),
    );
  }

  get hasSecrets(): boolean {
    return [...this.readings.values()].some(({ current }) => current !== undefined);
  }

  hasHole(reference: string): boolean {
    return this.sealer.open(reference).includes(HOLE);
  }

  /** What a reference stands for: its current value first, then its earlier ones. */
  valuesOf(reference: string): string[] {
    if (isSealed(reference)) return [this.sealer.open(reference)];
    const wrapped = unwrap(reference);
    if (!wrapped) {
      const { current, earlier = [] } = this.readings.get(reference) ?? {};
      return current === undefined ? [] : [current, ...earlier];
    }
    const parts = piecesOf(wrapped.text).map(({ text, isReference }) => (isReference ? this.valuesOf(text) : [text]));
    if (parts.some((values) => values.length === 0)) return [];
    return Array.from({ length: Math.max(0, ...parts.map((values) => values.length)) }, (_, age) =>
      encodeAs(wrapped.wrapper, parts.map((values) => values[age] ?? values[0]).join('')),
    );
  }

  /** A text as a deploy stores it: public parameters are filled in, and what may be one is a hole. */
  asStored(text: string): string {
    return mapReferences(text, (reference) => {
      const wrapped = unwrap(reference);
      if (wrapped) {
        const inner = this.asStored(wrapped.text);
        if (hasReference(inner)) return wrap(wrapped.wrapper, inner);
        return inner.includes(HOLE) ? HOLE : encodeAs(wrapped.wrapper, inner);
      }
      if (isSealed(reference)) return reference;
      const { publicValue, current } = this.readings.get(reference) ?? {};
      const mayBePublic = reference.startsWith('{{resolve:ssm:') && current === undefined;
      return publicValue ?? (mayBePublic || this.hasHole(reference) ? HOLE : reference);
    });
  }

  /** A key, a name or a reference as it may be shown. */
  shown(text: string): string {
    const secrets = this.needles
      .filter(({ descriptive }) => !descriptive)
      .map(({ text: each }) => [each, MASK] as const);
    return replaceAll(text.replace(SEALED_REFERENCE, MASK), new Map(secrets)).replace(/\p{Cc}/gu, '?');
  }
}
