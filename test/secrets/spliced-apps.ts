import { getAtt, ref, resource } from '../support/apps';
import { child, thing } from '../support/simulation';
import { gadget } from './gadgets';

export const REGION = '{{resolve:secretsmanager:db:SecretString:region}}';
export const secretWith = (region: string) => JSON.stringify({ region });

const ARN = getAtt('Source', 'Arn');
const HANDLER = { 'Fn::Sub': 'arn:aws:lambda:${AWS::Region}:111111111111:function:handler' };
const custom = resource('Custom::Thing', { ServiceToken: HANDLER });

/** `Source` reads a secret whose value is the region, and the rest read `Source` in every way that there is. */
export const producer = (more: object = {}) => ({
  name: 'App',
  resources: {
    Source: gadget({ Value: REGION, Other: 'us-east-1' }),
    Reader: gadget({ Value: ARN, Items: [ARN], Other: REGION }),
    Fixed: gadget({ Parent: ARN }),
    Zoned: gadget({ Parent: getAtt('Source', 'Zone') }),
    Lone: gadget({ Parent: getAtt('Source', 'Region') }),
    Cut: gadget({ Parent: { 'Fn::Select': [3, { 'Fn::Split': [':', ARN] }] } }),
    Encoded: gadget({ Parent: { 'Fn::Base64': ARN } }),
    Own: gadget({ Parent: `arn:aws:gadgets:${REGION}:111111111111:gadget/elsewhere` }),
    Asked: custom({ Value: ARN }),
    Child: child({ In: ARN }),
    ...more,
  },
  template: { Outputs: { Arn: { Value: ARN, Export: { Name: 'arn' } } } },
  nested:
    more === UNRELATED
      ? undefined
      : {
          Child: {
            Parameters: { In: { Type: 'String' } },
            Resources: { Inner: gadget({ Parent: ref('In') }) },
            Outputs: { Back: { Value: ref('In') } },
          },
        },
});

const IMPORTED = { 'Fn::ImportValue': 'arn' };
export const consumer = (more: object = {}) => ({
  name: 'Consumer',
  resources: { Importer: gadget({ Parent: IMPORTED, Value: IMPORTED }), ...more },
});

/** A deploy splices nothing here, since the secret's reader has no ARN with a region. Scrub does. */
export const UNRELATED = {
  Source: gadget({ Other: { 'Fn::Sub': 'in ${AWS::Region}' }, Parent: { 'Fn::Sub': 'of ${AWS::Region}' } }),
  Reader: gadget({ Value: ARN, Items: [ARN] }),
  Own: thing({ Value: REGION }),
  // Scrub spared a value that is part of an id, as the region is of a nested stack's.
  Child: undefined,
};
export const LATE = { Late: gadget({ Value: ARN, Items: [ARN] }) };
export const FAILING = {
  Reader: gadget({ Value: 'changed' }),
  Kept: gadget({ Value: REGION, Other: ARN }, { DeletionPolicy: 'Retain' }),
  Bad: gadget({ Broken: 'yes' }, { DependsOn: ['Reader', 'Kept'] }),
};
