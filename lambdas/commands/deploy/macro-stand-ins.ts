import { logicalIdOf, scopeOf } from '../../contract/address';
import {
  isObject,
  type Json,
  type JsonObject,
  mapStrings,
  mapValues,
  own,
  stringsIn,
  valueAt,
} from '../../contract/json';
import { hasReference } from '../../contract/references';
import { isNoEcho, SEALED_REFERENCE } from '../../contract/sealing';
import { UNKNOWN } from '../../template/compiled';
import { parseType } from '../../template/parameter-types';
import { LANGUAGE_EXTENSIONS, usesLanguageExtensions } from '../../template/transforms';

const STAND_IN = /cdkwavestandin(\d+)x/i;
const SEALED_STAND_IN = /cdkwavesealed(\d+)x/g;

/** What AWS::LanguageExtensions works out from a value, leaving no trace of the value itself. */
const DECIDING = new Set(['Fn::Equals', 'Fn::Length', 'Fn::FindInMap', 'Fn::Split', 'Fn::Base64']);

/**
 * A template as CloudFormation may see it. A parameter that is secret or has no value yet is given a word that occurs
 * nowhere else, so that it shows where a macro has built the value in. What it throws is a sentence for the user.
 */
export class StandIns {
  readonly template: JsonObject;
  readonly values: Record<string, string>;
  private readonly hidden: { name: string; isList: boolean }[] = [];
  private readonly sealed: string[] = [];

  constructor(
    private readonly original: JsonObject,
    given: Record<string, string>,
  ) {
    const values = new Map<string, string>();
    const declarations = mapValues(sectionOf(original.Parameters), (node, name) => {
      const { Type = 'String', NoEcho = false, Default } = sectionOf(node);
      const value = own(given, name);
      const isSecret = isNoEcho(node);
      if (!isSecret && (value ?? Default) !== undefined && !stringsIn(value ?? Default).some(hasReference)) {
        if (value !== undefined) values.set(name, value);
        return node;
      }
      const isList = typeof Type === 'string' && parseType(Type)?.isList === true;
      values.set(name, `cdkwavestandin${this.hidden.push({ name, isList }) - 1}x`);
      // With no constraints and a plain type, CloudFormation has nothing to check the stand-in against.
      return { Type: isList ? 'CommaDelimitedList' : 'String', NoEcho };
    });
    if (usesLanguageExtensions(original)) this.refuseDecisions(original, false);

    // Rules are checked when the template is compiled, against the real values.
    const { Rules: _rules, Parameters, ...rest } = original;
    this.template = mapStrings({ ...rest, ...(Parameters === undefined ? {} : { Parameters: declarations }) }, (text) =>
      text.replace(SEALED_REFERENCE, (reference) => `cdkwavesealed${this.sealed.push(reference) - 1}x`),
    );
    this.values = Object.fromEntries(values);
  }

  /** The expanded template, with everything that was kept from CloudFormation back in its place. */
  restore(processed: JsonObject): JsonObject {
    const { Transform: _transform, ...sections } = processed;
    const { Parameters, Rules, ...rest } = mapValues(sections, (section) => this.restored(section));
    const merged = Object.entries({
      Parameters: { ...sectionOf(Parameters), ...sectionOf(this.original.Parameters) },
      Rules: { ...sectionOf(Rules), ...sectionOf(this.original.Rules) },
    }).filter(([, section]) => Object.keys(section).length > 0);
    return {
      // A macro that runs after it may have added more of its functions.
      ...(usesLanguageExtensions(this.original) ? { Transform: LANGUAGE_EXTENSIONS } : {}),
      ...rest,
      ...Object.fromEntries(merged),
    };
  }

  /** A stand-in that is a whole value becomes a `Ref` again. One that was built into something else cannot. */
  private restored(node: Json): Json {
    const isList = Array.isArray(node) && node.length === 1;
    const whole = isList ? node[0] : node;
    const parameter = this.hidden.find((_, index) => whole === `cdkwavestandin${index}x`);
    if (parameter?.isList === isList) return { Ref: parameter.name };
    if (Array.isArray(node)) return node.map((item) => this.restored(item));
    for (const text of isObject(node) ? Object.keys(node) : stringsIn(node)) {
      const used = this.hidden[Number(STAND_IN.exec(text)?.[1])];
      if (used) throw needed(used.name);
    }
    if (isObject(node)) return mapValues(node, (item) => this.restored(item));
    if (typeof node !== 'string') return node;
    return node.replace(SEALED_STAND_IN, (word, index: string) => this.sealed[Number(index)] ?? word);
  }

  private refuseDecisions(node: Json, deciding: boolean): void {
    if (typeof node !== 'object' || node === null) return;
    for (const [key, member] of Object.entries(node)) {
      const isUsed = ({ name }: { name: string }): boolean =>
        key === 'Ref' ? member === name : key === 'Fn::Sub' && stringsIn(member)[0]?.includes(`\${${name}}`) === true;
      const used = deciding && this.hidden.find(isUsed);
      if (used) throw needed(used.name);
      this.refuseDecisions(member, deciding || DECIDING.has(key));
    }
  }
}

/** What a nested stack is given. Macros run before anything is evaluated, so only a literal is known. */
export function passedDown(templates: Record<string, JsonObject>, scope: string): Record<string, string> {
  const given = valueAt(own(templates, scopeOf(scope)), ['Resources', logicalIdOf(scope), 'Properties', 'Parameters']);
  return mapValues(sectionOf(given), (value) => (typeof value === 'object' ? UNKNOWN : String(value)));
}

function sectionOf(node: Json | undefined): JsonObject {
  return isObject(node) ? node : {};
}

function needed(name: string): Error {
  return new Error(`They need the value of the parameter ${name}, which is secret or is not known before the deploy`);
}
