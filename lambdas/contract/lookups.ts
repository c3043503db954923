// What a template reads from AWS. `aws/` answers these, and `template/` asks without knowing the SDK.

/** An SSM parameter. A `SecureString` comes back as its type, with no value. */
export type PublicParameter = { type: 'String' | 'StringList'; value: string } | { type: 'SecureString' };

export interface NetworkLookups {
  availabilityZones(region: string): Promise<string[]>;
  /** The values of one attribute of an AWS-specific parameter, for `Fn::ValueOf` and `Fn::ValueOfAll` in rules. */
  describe(parameterType: string, attribute: string | undefined, ids?: string[]): Promise<string[]>;
}

export interface SecretRequest {
  id: string;
  stage?: string;
  versionId?: string;
}

export interface SecretSource {
  secretString(request: SecretRequest): Promise<string>;
  /** Decrypted. The name may end in `:VERSION`. */
  parameter(name: string): Promise<string>;
  /** Drops what it has read so far. It is called whenever the run has changed something, which may be a secret. */
  forget?(): void;
}
