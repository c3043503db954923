import { getAtt, ref } from '../support/apps';
import { blind, child, policy, type SimulatedStack, strict, tagged, thing, tokened } from '../support/simulation';

// The apps that the fixtures were deployed from. A change here needs new fixtures.

export const PASSWORD = 'no-echo-password-1';
export const SECRET = 'database-secret-1';

/** Every kind of name and recovery, a nested stack, a NoEcho parameter, a secret and an export. */
export const producer = (Value = 'one'): SimulatedStack => ({
  name: 'Producer',
  tags: { team: 'shop' },
  template: {
    Parameters: { Password: { Type: 'String', NoEcho: true } },
    Outputs: {
      Id: { Value: ref('Chosen'), Export: { Name: 'chosen-id' } },
      Deep: { Value: getAtt('Child', 'Outputs.Id') },
    },
  },
  resources: {
    Chosen: thing({ Name: 'chosen', Value }),
    Strict: strict({ Name: 'strict', Value }),
    Generated: thing({ Value, Extra: ref('Password') }),
    Tagged: tagged({ Value, Extra: '{{resolve:secretsmanager:db}}' }),
    Tokened: tokened({ Value }),
    Blind: blind({ Value }),
    Policy: policy([ref('Chosen')], Value),
    Child: child({ Parent: ref('Generated') }),
  },
  nested: {
    Child: {
      Parameters: { Parent: { Type: 'String' } },
      Resources: { Inner: thing({ Value, Needs: [ref('Parent')] }) },
      Outputs: { Id: { Value: ref('Inner') } },
    },
  },
});

export const reader = (Value = 'one'): SimulatedStack => ({
  name: 'Reader',
  resources: { User: thing({ Value, Needs: [{ 'Fn::ImportValue': 'chosen-id' }] }) },
});

export const before: SimulatedStack = {
  resources: {
    Updated: thing({ Value: 'old' }),
    Replaced: thing({ Name: 'old-name' }),
    Removed: thing(),
  },
};

/** Updates, replaces, adds and removes one resource each, and then makes one with these properties. */
export const after = (last: object = {}): SimulatedStack => ({
  resources: {
    Updated: thing({ Value: 'new' }),
    Replaced: thing({ Name: 'new-name' }),
    Added: tagged(),
    Last: thing({ Name: 'last', ...last }, { DependsOn: ['Updated', 'Replaced', 'Added'] }),
  },
});

/** Its journal outgrows one page. */
export const bulky: SimulatedStack = {
  resources: {
    First: thing({ Value: 'x'.repeat(66_000) }),
    Second: thing({ Name: 'second', Needs: [ref('First')] }),
    Third: tagged({ Needs: [ref('Second')] }),
    Fourth: thing({ Needs: [ref('Third')] }),
  },
};
