import type { ApprovalFlags } from '../bootstrap/approval-options';
import type { SweepFlags } from '../bootstrap/sweep';
import { usage } from '../options';

export const DEFAULT_PORT = 4566;

export interface StartOptions extends ApprovalFlags, SweepFlags {
  port?: number;
  via?: string;
  /** Undefined keeps a running emulator's mode. */
  enforceIam?: boolean;
}

export function parsePort(text: string): number {
  const port = Number(text);
  if (/^\d+$/.test(text) && port >= 1 && port <= 65535) return port;
  throw usage(`--port takes a number from 1 to 65535, not "${text}".`);
}

export function parseVia(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
    throw usage("--via takes a proxy's address with no path or password, such as http://127.0.0.1:8080.");
  }
  // The S3 client puts the bucket's name in front of a host name, but leaves an IP address alone.
  if (url.hostname === 'localhost') url.hostname = '127.0.0.1';
  return url.origin;
}
