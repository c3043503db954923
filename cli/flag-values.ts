import { LONGEST_TIMEOUT_MS } from '../lambdas/contract/request';
import { usage } from './options';

const HOUR_MS = 3_600_000;

/** Milliseconds, from a duration such as `90s`, `5m` or `1h30m`. */
export function parseDuration(flag: string, text: string, longestMs = LONGEST_TIMEOUT_MS): number {
  const parts = /^(?:(\d+(?:\.\d+)?)h)?(?:(\d+(?:\.\d+)?)m)?(?:(\d+(?:\.\d+)?)s)?(?:(\d+)ms)?$/.exec(
    text === '0' ? '0s' : text,
  );
  if (!parts?.[0]) throw usage(`${flag} takes a duration such as 90s, 5m or 1h30m, not "${text}".`);
  const ms = [HOUR_MS, 60_000, 1000, 1].reduce((sum, unit, place) => sum + unit * Number(parts[place + 1] ?? 0), 0);
  if (ms > longestMs) throw usage(`${flag} may be at most ${longestMs / HOUR_MS}h.`);
  return Math.round(ms);
}

/** By resource type, with `*` for a duration that names none. */
export function parseResourceTimeouts(flags: string[] = []): Record<string, number> {
  return Object.fromEntries(
    flags.map((flag) => {
      const at = flag.indexOf('=');
      const type = at < 0 ? '*' : flag.slice(0, at);
      if (!/^(\*|[\w@-]+(::[\w@-]+)+)$/.test(type)) {
        throw usage(
          `--resource-timeout takes [TYPE=]DURATION, such as AWS::SQS::Queue=5m, and "${type}" is not a resource type.`,
        );
      }
      const ms = parseDuration('--resource-timeout', flag.slice(at + 1));
      if (ms === 0) throw usage('--resource-timeout must be longer than zero.');
      return [type, ms];
    }),
  );
}

export function parseCount(flag: string, text: string, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw usage(`${flag} takes a whole number from 1 to ${most}, not "${text}".`);
}

/** `import --resource ID=PHYSICAL`. A physical id may hold `=` itself. */
export function parseImportIds(pairs: string[] = []): Record<string, string> {
  const ids = new Map<string, string>();
  for (const pair of pairs) {
    const [, id = '', physical = ''] = /^([A-Za-z0-9~]+)=\s*(\S.*)$/s.exec(pair.trim()) ?? [];
    if (id === '')
      throw usage(`--resource takes a logical id and a physical one, such as Bucket83908E77=my-bucket, not "${pair}".`);
    if (ids.has(id)) throw usage(`--resource names ${id} twice. Give it once.`);
    ids.set(id, physical);
  }
  return Object.fromEntries(ids);
}
