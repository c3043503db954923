import { refusal } from './refusal';

const STAGES = ['AWSCURRENT', 'AWSPREVIOUS'];

/** The id of a secret's nth version, counted from 0. */
export const versionId = (nth: number) => `00000000-0000-4000-8000-${String(nth).padStart(12, '0')}`;

/** Secrets Manager: each secret's current value. Setting another value rotates it, and keeps the earlier versions. */
export class Secrets extends Map<string, string> {
  private readonly history = new Map<string, string[]>();

  override set(id: string, value: string) {
    this.history.set(id, [...this.versions(id), value]);
    return super.set(id, value);
  }

  /** Oldest first. */
  versions(id: string) {
    return this.has(id) ? this.history.get(id)! : [];
  }

  readonly commands = {
    GetSecretValueCommand: ({ SecretId, VersionId, VersionStage = 'AWSCURRENT' }: any) => {
      const version = this.described(SecretId).find((each) =>
        VersionId ? each.VersionId === VersionId : each.VersionStages.includes(VersionStage),
      );
      if (!version) throw refusal('ResourceNotFoundException', 'No such version of the secret');
      return version;
    },
    ListSecretVersionIdsCommand: ({ SecretId }: any) => ({
      Versions: this.described(SecretId).map((version) => ({ ...version, SecretString: undefined })),
    }),
  };

  private described(id: string) {
    if (!this.has(id)) throw refusal('ResourceNotFoundException', 'No such secret');
    return this.versions(id).map((SecretString, nth, all) => ({
      SecretString,
      VersionId: versionId(nth),
      VersionStages: STAGES.slice(all.length - 1 - nth, all.length - nth),
      CreatedDate: new Date(nth * 1000),
    }));
  }
}
