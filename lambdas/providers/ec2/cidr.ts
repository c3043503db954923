import { isIPv4, isIPv6 } from 'node:net';

/** A range as EC2 stores it: without host bits, and for IPv6 in its shortest form. Other text is left as it is. */
export function canonicalRange(range: string): string {
  const [address = '', length] = range.split('/');
  if (length === undefined) return range;
  const masked = (parts: number[], width: number): number[] =>
    parts.map((part, index) => {
      const hostBits = Math.min(width, Math.max(0, (index + 1) * width - Number(length)));
      return (part >> hostBits) << hostBits;
    });
  if (isIPv4(address)) return `${masked(address.split('.').map(Number), 8).join('.')}/${length}`;
  if (!isIPv6(address) || address.includes('%')) return range;

  const [head = [], tail = []] = shortest(address)
    .split('::')
    .map((half) => half.split(':').flatMap((group) => (group ? parseInt(group, 16) : [])));
  const groups = [...head, ...Array<number>(8 - head.length - tail.length).fill(0), ...tail];
  const hex = masked(groups, 16).map((group) => group.toString(16));
  return `${shortest(hex.join(':'))}/${length}`;
}

function shortest(ipv6: string): string {
  return new URL(`http://[${ipv6}]`).hostname.slice(1, -1);
}

/** The template's spelling of a range, if it is the one that EC2 has. */
export function rangeAs(declared: string | undefined, live: string | undefined): string | undefined {
  return declared && live && canonicalRange(declared) === canonicalRange(live) ? declared : live;
}
