import { isIP } from 'node:net';

interface Block {
  width: 32 | 128;
  address: bigint;
  prefix: number;
}

/** The first `count` blocks of `hostBits` bits in a block, or what is wrong. The reason quotes no argument. */
export function subnets(cidr: string, count: number, hostBits: number): string[] | { reason: string } {
  const block = parseBlock(cidr);
  if (!block) return { reason: 'the first argument is not an IPv4 or IPv6 block, such as 10.0.0.0/16' };
  if (count < 1 || count > 256) return { reason: 'the count must be from 1 to 256' };
  const free = block.width - block.prefix;
  if (hostBits > free || count > 2 ** (free - hostBits)) {
    return { reason: 'the block is too small. Use a larger one, or ask for fewer or smaller subnets' };
  }
  const base = (block.address >> BigInt(free)) << BigInt(free);
  return Array.from({ length: count }, (_, index) => {
    const address = base + (BigInt(index) << BigInt(hostBits));
    return `${block.width === 32 ? formatV4(address) : formatV6(address)}/${block.width - hostBits}`;
  });
}

function parseBlock(cidr: string): Block | undefined {
  const [, ip = '', bits = ''] = /^([\da-f.:]+)\/(\d{1,3})$/i.exec(cidr) ?? [];
  const version = isIP(ip);
  const width = version === 4 ? 32 : 128;
  if (version === 0 || Number(bits) > width) return undefined;
  return { width, prefix: Number(bits), address: version === 4 ? parseV4(ip) : parseV6(ip) };
}

function parseV4(ip: string): bigint {
  return ip.split('.').reduce((sum, octet) => (sum << 8n) + BigInt(octet), 0n);
}

function parseV6(ip: string): bigint {
  const [head = [], tail = []] = canonicalV6(ip)
    .split('::')
    .map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return groups.reduce((sum, group) => (sum << 16n) + BigInt(`0x${group}`), 0n);
}

function formatV4(address: bigint): string {
  return [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 0xffn).join('.');
}

function formatV6(address: bigint): string {
  const digits = address.toString(16).padStart(32, '0');
  return canonicalV6(digits.replace(/(.{4})(?!$)/g, '$1:'));
}

function canonicalV6(ip: string): string {
  return new URL(`http://[${ip}]`).hostname.slice(1, -1);
}
