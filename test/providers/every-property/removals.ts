// The removals for which a provider rightly sends no reset. Add one only with what AWS's reference says of the call.

/** Calls that replace what they are given, so that leaving a field out resets it. Matches `Operation Property.Path`. */
export const BY_OMISSION: [at: RegExp, why: string][] = [
  [/^DeleteMethod /, 'The method is deleted and made again.'],
  [
    /^(PutMetricAlarm|PutRule|PutRuntimeManagementConfig|PutFunctionEventInvokeConfig|UpdateSchedule|UpdateDistribution) /,
    'Its reference says that it overwrites the whole resource.',
  ],
  [/^(ReplaceRoute|ReplaceNetworkAclEntry|ChangeResourceRecordSets) /, 'It replaces the whole entry.'],
  [/^Put(Bucket\w+|PublicAccessBlock|ObjectLockConfiguration) /, 'S3 stores the document that it is sent.'],
  [/^PutImageTagMutability ImageTagMutabilityExclusionFilters$/, 'Filters count only under a mode that requires them.'],
  [/^SetSubscriptionAttributes RedrivePolicy$/, 'An attribute that is sent with no value is removed.'],
  [/^SetUserPoolMfaConfig (EmailAuthentication|WebAuthnRelyingPartyID)/, 'The object that holds it is replaced.'],
  [/^UpdateEventBus KmsKeyIdentifier$/, "Without a key, the bus goes back to AWS's own."],
  [/^UpdateEventSourceMapping \w+\.SchemaRegistryConfig\./, 'The object is sent whole.'],
  [/^UpdateFunctionCode Code\./, 'New code takes nothing over from the old.'],
  [
    /^(UpdateFunctionConfiguration ImageConfig|UpdateFunctionUrlConfig Cors)\./,
    'The object is replaced: an empty one clears it.',
  ],
  [/^UpdateFunctionConfiguration Environment\./, 'The variables are replaced as a whole.'],
  [/^UpdateIntegration RequestParameters\./, "A subtype's parameters are replaced as a whole."],
  [/^UpdateSecret GenerateSecretString\./, 'A new value is generated without the rule.'],
  [/^UpdateStateMachine (Logging|Encryption)Configuration\./, 'The object is replaced.'],
  [/^UpdateTable (Replicas\.0\.)?SSESpecification/, "Without a key, the table goes back to DynamoDB's own."],
  [
    /^UpdateUserPool (DeviceConfiguration|SmsConfiguration|LambdaConfig\.|EmailConfiguration\.|UserPoolAddOns\.)/,
    'These have no default that can be sent, and its reference says that it resets what is left out.',
  ],
  [/^UpdateUserPoolClient (AnalyticsConfiguration|DefaultRedirectURI|(Read|Write)Attributes)/, 'The same.'],
];

/** Properties that leave nothing in AWS to be reset. Matches `Type Property.Path`. */
export const WITHOUT_EFFECT: [at: RegExp, why: string][] = [
  [/::(RestApi Name|UserPool UserPoolName|UserPoolClient ClientName)$/, 'It must have a name, and any will do.'],
  [/::UserPool AdminCreateUserConfig\.UnusedAccountValidityDays$/, "It follows the password policy's own setting."],
  [/Table WarmThroughput/, 'It is a floor, which a table that has more still meets. DynamoDB never lowers it.'],
  [/Table SSESpecification\.SSEType$/, 'It has only one value.'],
  [/::GlobalTable SSESpecification$/, "The sample's replica still names its key."],
  [/::EIP Domain$/, 'Every address is for a VPC, whatever is asked for.'],
  [/::Bucket ObjectLockEnabled$/, "The sample's ObjectLockConfiguration still asks for the lock."],
  [/::Instance PropagateTagsToVolumeOnCreation$/, 'It is an instruction for the launch.'],
  [/::(Repository EmptyOnDelete|Key PendingWindowInDays)$/, 'It is an instruction for the delete.'],
  [
    /::(Key BypassPolicyLockoutSafetyCheck|Repository LifecyclePolicy\.RegistryId)$/,
    'It is an instruction for a call.',
  ],
  [
    /::Secret (Generate)?SecretString$/,
    'A secret cannot be emptied. Its value is data, which the template only seeds.',
  ],
];
