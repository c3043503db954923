import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { GetParameterCommand, type Parameter, SSMClient } from '@aws-sdk/client-ssm';
import { CdkwaveError, messageOf } from '../contract/errors';
import type { PublicParameter, SecretSource } from '../contract/lookups';
import type { Aws } from './aws';
import { faultOf } from './faults';

/** Remembers answers for one invocation, but not failures. */
export function remembering<A, R>(read: (argument: A) => Promise<R>): (argument: A) => Promise<R> {
  const reads = new Map<string, Promise<R>>();
  return (argument) => {
    const key = JSON.stringify(argument);
    const reading = reads.get(key) ?? read(argument);
    reads.set(key, reading);
    reading.catch(() => reads.delete(key));
    return reading;
  };
}

/** AWS's refusal of a lookup is the user's to mend. Any other fault may pass, and stays as it is. */
export function explaining<T>(
  what: string,
  read: Promise<T>,
  remedy = "Check that it exists in the stack's region, and may be read.",
): Promise<T> {
  return read.catch((cause: unknown) => {
    if (faultOf(cause) !== 'refused' || cause instanceof CdkwaveError) throw cause;
    throw new CdkwaveError(
      'REFERENCE_UNRESOLVED',
      `${what} could not be read: ${messageOf(cause).replace(/\.$/, '')}. ${remedy}`,
      { cause },
    );
  });
}

/** Never decrypts. */
export async function readPublicParameter(aws: Aws, name: string): Promise<PublicParameter> {
  const { Type = 'String', Value = '' } = await getParameter(aws, name, false);
  return Type === 'SecureString' ? { type: Type } : { type: Type, value: Value };
}

/** Reads each parameter once. */
export function publicParameters(aws: Aws): (name: string) => Promise<PublicParameter> {
  return remembering((name: string) => readPublicParameter(aws, name));
}

/** Readers share its answers until `forget` is called. */
export function secretSource(aws: Aws): SecretSource {
  let reads = secretReads(aws);
  return {
    parameter: (name) => reads.parameter(name),
    secretString: (request) => reads.secretString(request),
    forget: () => void (reads = secretReads(aws)),
  };
}

function secretReads(aws: Aws): SecretSource {
  return {
    parameter: remembering(async (name: string) => (await getParameter(aws, name, true)).Value ?? ''),
    secretString: remembering(async ({ id, stage, versionId }) => {
      const command = new GetSecretValueCommand({ SecretId: id, VersionStage: stage, VersionId: versionId });
      const { SecretString } = await explaining(
        `The secret ${id}`,
        aws.client(SecretsManagerClient, regionIn(id)).send(command),
      );
      if (SecretString !== undefined) return SecretString;
      throw new CdkwaveError(
        'REFERENCE_UNRESOLVED',
        `The secret ${id} is binary. A reference can only read one that is text.`,
      );
    }),
  };
}

async function getParameter(aws: Aws, Name: string, WithDecryption: boolean): Promise<Parameter> {
  const read = aws.client(SSMClient, regionIn(Name)).send(new GetParameterCommand({ Name, WithDecryption }));
  const remedy = Name.startsWith('/cdk-bootstrap/') ? 'Run "cdk bootstrap" for the stack\'s region.' : undefined;
  return (await explaining(`The SSM parameter ${Name}`, read, remedy)).Parameter ?? {};
}

export function regionIn(id: string): string | undefined {
  return id.startsWith('arn:') ? id.split(':')[3] : undefined;
}
