import type { Synthesized } from './synthesized';

export type RequestContext = Record<string, string>;

/** ReadOnlyAccess is taken at its widest, so that a "cannot" holds whatever AWS adds to it. */
const AWS_MANAGED: Record<string, object> = {
  AdministratorAccess: { Effect: 'Allow', Action: '*', Resource: '*' },
  ReadOnlyAccess: {
    Effect: 'Allow',
    Action: ['*:Get*', '*:List*', '*:Describe*', '*:BatchGet*', '*:Query', '*:Scan', '*:Receive*', 'kms:Decrypt'],
    Resource: '*',
  },
};

/** The identity statements of a role or a managed policy. */
export function statementsOf(template: Synthesized, id: string): any[] {
  const { PolicyDocument, Policies = [], ManagedPolicyArns = [] } = template.resources[id].Properties;
  if (PolicyDocument) return PolicyDocument.Statement;
  const attached = [...template.ofType('AWS::IAM::Policy'), ...template.ofType('AWS::IAM::ManagedPolicy')]
    .map(({ Properties }) => Properties)
    .filter(({ Roles }) => Roles?.includes(template.nameOf(id)));
  return [
    ...[...Policies, ...attached].flatMap((policy) => policy.PolicyDocument.Statement),
    ...ManagedPolicyArns.map((arn: string) => AWS_MANAGED[arn.split('/').at(-1)!]),
  ];
}

/** IAM's rule within one account: something allows it, and nothing denies it. */
export function isAllowed(statements: any[], action: string, resource: string, context: RequestContext = {}) {
  const effects = statements
    .filter((statement) => like(statement.Action, action))
    .filter(({ Resource, NotResource }) => (Resource ? like(Resource, resource) : !like(NotResource, resource)))
    .filter(({ Condition }) => holds(Condition, context))
    .map(({ Effect }) => Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

function like(patterns: string | string[], text: string) {
  const toRegExp = (pattern: string) =>
    new RegExp(
      `^${pattern
        .replace(/[.+^$()[\]{}|\\]/g, '\\$&')
        .replaceAll('?', '.')
        .replaceAll('*', '.*')}$`,
    );
  return [patterns].flat().some((pattern) => toRegExp(pattern).test(text));
}

function holds(condition: Record<string, Record<string, string>> = {}, context: RequestContext) {
  return Object.entries(condition).every(([operator, tests]) =>
    Object.entries(tests).every(([key, wanted]) => {
      const actual = context[key];
      if (operator === 'ArnNotEquals' || operator === 'ForAllValues:StringNotEquals')
        return ![wanted].flat().includes(actual!);
      if (operator === 'StringLike') return actual !== undefined && like(wanted, actual);
      if (operator === 'Bool' || operator === 'ForAnyValue:StringEquals') return actual === wanted;
      throw new Error(`The operator ${operator} is not modelled.`);
    }),
  );
}
