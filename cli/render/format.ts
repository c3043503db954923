import type { Json } from '../../lambdas/contract/json';
import { bold, printable, type Text } from '../text';

export { shortPath } from '../../lambdas/contract/change-text';

export function duration(ms: number): string {
  if (ms < 59_950) return `${(Math.max(0, ms) / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m${seconds % 60}s` : `${Math.floor(minutes / 60)}h${minutes % 60}m`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A value on one line. A string with a line break is quoted, so that it cannot pass for a line of ours. */
export function shown(value: Json | undefined): string {
  return typeof value === 'string' && !value.includes('\n') ? value : JSON.stringify(value ?? null);
}

export function table(header: string[], rows: string[][]): Text[] {
  const cells = [header, ...rows].map((row) => row.map((cell) => printable(shown(cell))));
  const widths = header.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const [first = '', ...rest] = cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  return [bold(first), ...rest];
}
