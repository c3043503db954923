import { AssumeRoleCommand, type STSClient } from '@aws-sdk/client-sts';
import { isDenied, ownDenial } from '../contract/calls';
import { CdkwaveError, messageOf } from '../contract/errors';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** A session lasts an hour, and must outlast any invocation that starts with it. */
const REUSED_FOR_MS = 30 * 60_000;

/** A role that a warm Lambda assumes once for many invocations. */
export class AssumedRole {
  private session?: { since: number; credentials: Promise<Credentials> };

  constructor(private readonly sts: STSClient) {}

  /** For one invocation. The role is assumed when the first call needs it. */
  credentials(RoleArn: string): () => Promise<Credentials> {
    if (Date.now() - (this.session?.since ?? 0) > REUSED_FOR_MS) this.session = undefined;
    return async () => {
      this.session ??= { since: Date.now(), credentials: this.assume(RoleArn) };
      // The SDK writes on the object that it is given.
      return { ...(await this.session.credentials) };
    };
  }

  private async assume(RoleArn: string): Promise<Credentials> {
    try {
      const { Credentials } = await this.sts.send(new AssumeRoleCommand({ RoleArn, RoleSessionName: 'cdkwave' }));
      const { AccessKeyId = '', SecretAccessKey = '', SessionToken } = Credentials ?? {};
      return { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken };
    } catch (cause) {
      this.session = undefined;
      if (isDenied(cause)) throw ownDenial(cause);
      const message = `The role ${RoleArn} could not be assumed: ${messageOf(cause)}. Run again, and if it lasts, run "cdkwave bootstrap".`;
      throw new CdkwaveError('ACCESS_DENIED', message, {
        cause,
        call: { action: 'sts:AssumeRole', resource: RoleArn },
      });
    }
  }
}
