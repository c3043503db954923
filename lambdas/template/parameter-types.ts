const AWS_TYPES = [
  'AWS::EC2::AvailabilityZone::Name',
  'AWS::EC2::Image::Id',
  'AWS::EC2::Instance::Id',
  'AWS::EC2::KeyPair::KeyName',
  'AWS::EC2::SecurityGroup::GroupName',
  'AWS::EC2::SecurityGroup::Id',
  'AWS::EC2::Subnet::Id',
  'AWS::EC2::Volume::Id',
  'AWS::EC2::VPC::Id',
  'AWS::Route53::HostedZone::Id',
];

export const SSM_NAME = 'AWS::SSM::Parameter::Name';

export interface ParameterType {
  /** What is given is the name of an SSM parameter, and the rest describes that parameter's value. */
  fromSsm: boolean;
  isList: boolean;
  element: string;
}

export function parseType(type: string): ParameterType | undefined {
  const stored = /^AWS::SSM::Parameter::Value<(.+)>$/.exec(type)?.[1];
  const value = stored ?? type;
  const listed = value === 'CommaDelimitedList' ? 'String' : /^List<(.+)>$/.exec(value)?.[1];
  const element = listed ?? value;
  const valid = type === SSM_NAME || element === 'String' || element === 'Number' || AWS_TYPES.includes(element);
  return valid ? { fromSsm: stored !== undefined, isList: listed !== undefined, element } : undefined;
}

export function elementTypeOf(type: string): string {
  return parseType(type)?.element ?? type;
}
