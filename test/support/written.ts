import { readFileSync } from 'node:fs';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { S3 } from '@aws-sdk/client-s3';
import { SFN } from '@aws-sdk/client-sfn';
import type { LocalControlPlane } from './control-plane';

/** Texts, by where they were found. */
export type Written = Map<string, string>;

/** The key and the body of every version of every object in both buckets. */
export async function everyObject({ info }: LocalControlPlane): Promise<Written> {
  const s3 = new S3({ forcePathStyle: true });
  const written: Written = new Map();
  for (const [name, Bucket] of Object.entries({ state: info.stateBucket, runs: info.runsBucket })) {
    const { Versions = [], IsTruncated } = await s3.listObjectVersions({ Bucket });
    if (IsTruncated) throw new Error(`The ${name} bucket holds more than one listing shows.`);
    for (const { Key, VersionId } of Versions) {
      const body = await (await s3.getObject({ Bucket, Key, VersionId })).Body!.transformToString();
      written.set(`${name} ${Key} ${VersionId}`, `${Key}\n${body}`);
    }
  }
  return written;
}

/** Every object, every execution's history, and the logs of the control plane's functions. */
export async function everythingWritten(plane: LocalControlPlane): Promise<Written> {
  const written = await everyObject(plane);
  const [sfn, logs] = [new SFN(), new CloudWatchLogs()];
  for (const { stateMachineArn } of (await sfn.listStateMachines({})).stateMachines!) {
    for (const { executionArn } of (await sfn.listExecutions({ stateMachineArn, maxResults: 1000 })).executions!) {
      const answers = [await sfn.describeExecution({ executionArn }), await sfn.getExecutionHistory({ executionArn })];
      written.set(`history ${executionArn}`, JSON.stringify(answers));
    }
  }
  for (const { logGroupName } of (await logs.describeLogGroups()).logGroups!) {
    const { events = [] } = await logs.filterLogEvents({ logGroupName });
    written.set(`log ${logGroupName}`, events.map(({ message }) => message).join('\n'));
  }
  return written.set('emulator', readFileSync(plane.logPath, 'utf8'));
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', amp: '&', lt: '<', gt: '>', quot: '"' };

/** Each undoes one layer of one encoding, wherever in a text it finds it. */
const DECODERS: ((text: string) => string)[] = [
  (text) =>
    text.replace(/\\(u[0-9a-f]{4}|.)/gi, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
    ),
  (text) => text.replace(/(%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString()),
  (text) => text.replace(/&(amp|lt|gt|quot);/g, (_, name: string) => ESCAPES[name]!),
  (text) =>
    (text.match(/[\w+/-]{4,}/g) ?? [])
      .flatMap((run) => [0, 1, 2, 3].map((skip) => Buffer.from(run.slice(skip), 'base64').toString()))
      // Ids and ciphertexts decode to noise, in which a short secret would turn up by chance.
      .filter((decoded) => !/\uFFFD.{0,8}\uFFFD/s.test(decoded.slice(-24)))
      .join('\n'),
];

/** Where one of the secrets can be read, under up to three layers of JSON, URL, HTML or base64 encoding. */
export function leaksIn(written: Written, secrets: string[]): string[] {
  return [...written].flatMap(([place, text]) => {
    const readings = new Set([text]);
    for (let layer = 0; layer < 3; layer++)
      for (const reading of Array.from(readings)) for (const decode of DECODERS) readings.add(decode(reading));
    const all = [...readings].join('\n');
    return secrets.filter((secret) => all.includes(secret)).map((secret) => `${place}: ${secret}`);
  });
}
