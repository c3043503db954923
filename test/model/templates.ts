import { getAtt, ref, resource } from '../support/apps';
import { child, custom, policy, type SimulatedStack, thing } from '../support/simulation';
import { CLOUD_CONTROL_TYPES } from '../support/simulation/cloud-control';
import { attributeIn, type Declarations, type Declared, isNested } from './design';
import { KINDS } from './kinds';
import { EXPOSED, SECRET_VALUES } from './secrets';
import type { Resource, Stack, Value } from './steps';

/** A stranger's thing, on which any stack may put a policy if it has none. */
export const SHARED = 'shared';

export const exportName = (stack: string) => `export-${stack}`;
export const policyName = (stack: Stack, { value }: Declared) => `${stack}-${value}`;

type Troubles<T> = Partial<Record<NonNullable<Resource['trouble']>, T>>;

const DIRECT_TROUBLES: Troubles<string> = {
  refused: 'Make',
  quotes: 'Configure',
  'half made': 'Configure',
  'no answer': 'AfterMake',
};
const CUSTOM_TROUBLES: Troubles<object> = {
  refused: { OnCreate: 'fail', OnUpdate: 'fail' },
  quotes: { OnCreate: 'quote', OnUpdate: 'quote' },
  'half made': { OnCreate: 'fail-late', OnUpdate: 'fail-late' },
  'no answer': { OnCreate: 'silent', OnUpdate: 'silent' },
  'no data': { Terse: true },
  undeletable: { OnDelete: 'fail' },
};
/** These take the place of the value. */
export const CLOUD_CONTROL_TROUBLES: Troubles<string> = { refused: 'refused', 'half made': 'half-made' };

export function literalOf(value: Value) {
  return value === 'region' ? 'us-east-1' : value === 'exposed' ? EXPOSED : value;
}

function expressionOf(value: Value): unknown {
  const read = attributeIn(value);
  if (read) return read.attribute === 'Ref' ? ref(read.place) : getAtt(read.place, read.attribute);
  if (value === 'nested output') return getAtt('Child', 'Outputs.First');
  if (value.startsWith('import ')) return { 'Fn::ImportValue': exportName(value.slice('import '.length)) };
  return SECRET_VALUES[value]?.[0] ?? literalOf(value);
}

function definitionOf(stack: Stack, declared: Declared) {
  const { kind, id: Name, shape: Shape, extra, needs, on, retain, trouble } = declared;
  const { type, family } = KINDS[kind];
  const [Value, Needs] = [expressionOf(declared.value), needs && [ref(needs)]];
  const policies = retain && { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };
  if (family === 'policy') return { ...policy([on ? ref(on) : SHARED], policyName(stack, declared)), ...policies };
  if (family === 'custom') {
    const properties = { Name, Shape, Value, Needs, NoEcho: kind === 'secretCustom' || undefined };
    return { ...custom({ ...properties, ...CUSTOM_TROUBLES[trouble!] }, policies), Type: type };
  }
  if (family === 'cloud control') {
    const { id, text } = CLOUD_CONTROL_TYPES[type]!;
    const name = kind === 'application' ? { Name: 'application' } : { [id]: Name };
    return resource(type)({ ...name, [text]: CLOUD_CONTROL_TROUBLES[trouble!] ?? Value }, policies);
  }
  const Extra = extra && expressionOf(extra);
  return resource(type)({ Name, Shape, Value, Extra, Needs, Refuse: DIRECT_TROUBLES[trouble!] }, policies);
}

export interface Synthesis {
  declarations: Declarations;
  exports: boolean;
  failing?: boolean;
  /** The sealed value of the `NoEcho` parameter. */
  sealed: string;
}

export const isExporting = ({ declarations, exports }: Pick<Synthesis, 'declarations' | 'exports'>) =>
  exports && declarations.has('R0') && declarations.get('R0')!.kind !== 'policy';

/** What the CLI would upload for a stack. */
export function synthesize(stack: Stack, synthesis: Synthesis): SimulatedStack {
  const { declarations, failing, sealed } = synthesis;
  const resourcesIn = (nested: boolean): Record<string, object> =>
    Object.fromEntries(
      [...declarations]
        .filter(([place]) => isNested(place) === nested)
        .map(([place, declared]) => [place, definitionOf(stack, declared)]),
    );
  const [resources, inner] = [resourcesIn(false), resourcesIn(true)];
  const usesNoEcho = [...declarations.values()].some(({ value, extra }) => [value, extra].includes('no echo'));
  const Parameters = usesNoEcho ? { Secret: { Type: 'String', NoEcho: true } } : {};
  const hasChild = Object.keys(inner).length > 0;
  if (hasChild) resources.Child = child(usesNoEcho ? { Secret: ref('Secret') } : undefined);
  if (failing) resources.Failing = thing({ Refuse: 'Make' }, { DependsOn: Object.keys(resources) });
  resources.Metadata = resource('AWS::CDK::Metadata')();

  const Outputs = {
    ...(isExporting(synthesis) && { Exported: { Value: ref('R0'), Export: { Name: exportName(stack) } } }),
    ...(declarations.has('R1') && { Shown: { Value: expressionOf(declarations.get('R1')!.value) } }),
  };
  const Child = { Parameters, Resources: inner, Outputs: inner.C0 && { First: { Value: ref('C0') } } };
  return {
    name: stack,
    resources,
    template: { Parameters, Outputs },
    nested: hasChild ? { Child } : {},
    parameters: usesNoEcho ? { Secret: sealed } : {},
  };
}
