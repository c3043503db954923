import { isObject, type Json, type JsonObject, own, sameValue } from '../contract/json';

// Where each type keeps its deletion protection. Any provider can turn it off, by an ordinary update of that property.

export interface Protection {
  property: string;
  isOn(value: Json | undefined): boolean;
  /** The property's value with the protection switched, and all else in it as it was. */
  switched(value: Json | undefined, on: boolean): Json;
}

const isTrue = (value: Json | undefined): boolean => value === true || value === 'true';
const objectsIn = (value: Json | undefined): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);

function flag(property: string): Protection {
  return { property, isOn: isTrue, switched: (_value, on) => on };
}

/** Any value but `off` protects. */
function choice(property: string, on: Json, off: Json): Protection {
  return {
    property,
    isOn: (value) => value !== undefined && !sameValue(value, off),
    switched: (_value, isOn) => (isOn ? on : off),
  };
}

const ATTRIBUTE = 'deletion_protection.enabled';

const ofLoadBalancer: Protection = {
  property: 'LoadBalancerAttributes',
  isOn: (value) => objectsIn(value).some(({ Key, Value }) => Key === ATTRIBUTE && isTrue(Value)),
  switched: (value, on) => [
    ...objectsIn(value).filter(({ Key }) => Key !== ATTRIBUTE),
    { Key: ATTRIBUTE, Value: `${on}` },
  ],
};

const ofReplicas: Protection = {
  property: 'Replicas',
  isOn: (value) => objectsIn(value).some((replica) => isTrue(replica.DeletionProtectionEnabled)),
  switched: (value, on) => objectsIn(value).map((replica) => ({ ...replica, DeletionProtectionEnabled: on })),
};

const PROTECTIONS: Record<string, Protection> = {
  'AWS::AutoScaling::AutoScalingGroup': choice('DeletionProtection', 'prevent-all-deletion', 'none'),
  'AWS::Cognito::UserPool': choice('DeletionProtection', 'ACTIVE', 'INACTIVE'),
  'AWS::DocDB::DBCluster': flag('DeletionProtection'),
  'AWS::DocDB::GlobalCluster': flag('DeletionProtection'),
  'AWS::DSQL::Cluster': flag('DeletionProtectionEnabled'),
  'AWS::DynamoDB::GlobalTable': ofReplicas,
  'AWS::DynamoDB::Table': flag('DeletionProtectionEnabled'),
  'AWS::EC2::Instance': flag('DisableApiTermination'),
  'AWS::EKS::Cluster': flag('DeletionProtection'),
  'AWS::ElasticLoadBalancingV2::LoadBalancer': ofLoadBalancer,
  'AWS::Logs::LogGroup': flag('DeletionProtectionEnabled'),
  'AWS::Neptune::DBCluster': flag('DeletionProtection'),
  'AWS::NeptuneGraph::Graph': flag('DeletionProtection'),
  'AWS::NetworkFirewall::Firewall': flag('DeleteProtection'),
  'AWS::RDS::DBCluster': flag('DeletionProtection'),
  'AWS::RDS::DBInstance': flag('DeletionProtection'),
  'AWS::RDS::GlobalCluster': flag('DeletionProtection'),
  'AWS::SMSVOICE::ProtectConfiguration': flag('DeletionProtectionEnabled'),
  'AWS::VerifiedPermissions::PolicyStore': choice('DeletionProtection', { Mode: 'ENABLED' }, { Mode: 'DISABLED' }),
};

export function deletionProtectionOf(type: string): Protection | undefined {
  return own(PROTECTIONS, type);
}
