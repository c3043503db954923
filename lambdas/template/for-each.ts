import { isObject, mapValues, type Json, type JsonObject } from '../contract/json';
import { evaluate, requireExtensions } from './evaluate';
import { argumentList } from './functions';
import { MAX_TEMPLATE_BYTES } from './limits';
import { knownText } from './names';
import { attempt, placeIn, report, siteAt, type Scope, type Site } from './scope';
import { atTurn, canDefer, deferAll } from './turn';
import { callIn, fail, FAILED, Pending, show } from './values';

const FOR_EACH = 'Fn::ForEach::';

/** Unrolls the `Fn::ForEach` loops in a section, at any depth. A loop that has a problem gives nothing. */
export function expandLoops(scope: Scope, name: string, section: JsonObject): JsonObject {
  if (!JSON.stringify(section).includes(FOR_EACH)) return section;
  // Loops multiply, so what they produce is counted as it is made.
  let room = 4 * MAX_TEMPLATE_BYTES;
  const take = (bytes: number): void => {
    scope.compilation.budget.buildBytes(bytes);
    room -= bytes;
    if (room < 0) fail('The loops make the template larger than the limit of 1 MB. Use shorter lists.');
  };

  const expand = (node: Json): Json => {
    if (Array.isArray(node)) return node.map(expand);
    return isObject(node) ? expandObject(node) : node;
  };
  const expandObject = (node: JsonObject): JsonObject => {
    const members = new Map<string, Json>();
    const loops = Object.entries(node).filter(([key]) => key.startsWith(FOR_EACH));
    for (const [key, member] of Object.entries(node)) if (!key.startsWith(FOR_EACH)) members.set(key, expand(member));
    for (const [loop, argument] of loops) {
      const site = siteAt(scope, placeIn(scope, name, loop));
      attempt(site, '', () => {
        const { identifier, items, body } = readLoop(site, argument);
        const bodyBytes = JSON.stringify(body).length + 32;
        for (const item of items) {
          if (room < 0) return;
          take(bodyBytes);
          const copy = bindMembers(body, { identifier, item, take });
          for (const [key, member] of Object.entries(expandObject(copy))) {
            if (members.has(key)) report(site, '', `The key ${show(key)} is made twice. Make each item's key unique.`);
            members.set(key, member);
          }
        }
      });
    }
    return Object.fromEntries(members);
  };
  return expandObject(section);
}

function readLoop(site: Site, argument: Json): { identifier: string; items: string[]; body: JsonObject } {
  requireExtensions(site, 'Fn::ForEach');
  const [identifier, collection = null, body] = argumentList('Fn::ForEach', argument, 3);
  if (typeof identifier !== 'string' || !isObject(body)) {
    fail('Fn::ForEach takes an identifier, a list and an object. Correct its arguments.');
  }
  const reason = 'the collection of Fn::ForEach';
  const list = atTurn(site.scope, evaluate(site, collection, ''), reason);
  if (list === FAILED && canDefer(site.scope)) deferAll(site.scope, reason);
  if (!Array.isArray(list) && !(list instanceof Pending)) {
    fail(`The collection of Fn::ForEach is ${show(list)}. Give it a list.`);
  }
  const items = list === FAILED ? [] : [list].flat();
  return {
    identifier,
    body,
    items: items.flatMap((item) => knownText(site, item, 'The collection of Fn::ForEach') ?? []),
  };
}

interface Binding {
  identifier: string;
  item: string;
  /** Is told the size of each copy of the item before it is made. */
  take(bytes: number): void;
}

/** Puts an item in place of the identifier: in keys, in `Ref`, and in the text of `Fn::Sub`. */
function bind(node: Json, binding: Binding): Json {
  const { identifier, item } = binding;
  if (Array.isArray(node)) return node.map((member) => bind(member, binding));
  if (!isObject(node)) return node;
  const [name, argument] = callIn(node) ?? [];
  if (name === 'Ref' && argument === identifier) {
    binding.take(item.length);
    return item;
  }
  const [text, variables] = Array.isArray(argument) ? argument : [argument];
  if (name !== 'Fn::Sub' || typeof text !== 'string') return bindMembers(node, binding);

  const shadowed = isObject(variables) && Object.hasOwn(variables, identifier);
  const bound = shadowed ? text : fill(text, binding, (each) => each.replaceAll('${', '${!'));
  if (variables === undefined) return { [name]: bound };
  return { [name]: [bound, isObject(variables) ? mapValues(variables, (v) => bind(v, binding)) : variables] };
}

function bindMembers(node: JsonObject, binding: Binding): JsonObject {
  return Object.fromEntries(Object.entries(node).map(([key, member]) => [fill(key, binding), bind(member, binding)]));
}

function fill(text: string, binding: Binding, escape = (item: string): string => item): string {
  return text.replace(/([$&])\{([^{}]*)\}/g, (placeholder, sign: string, name: string) => {
    if (name !== binding.identifier) return placeholder;
    binding.take(binding.item.length);
    return sign === '&' ? binding.item.replace(/[^A-Za-z0-9]/g, '') : escape(binding.item);
  });
}
