import { loadRun } from '../../../cli/report/load';
import type { Simulation } from '../../support/simulation';

export const HOSTILE = `<img src=x onerror="alert(1)"></style><script>alert(2)</script>'&amp; $& \`\`\`|[a](b) @team`;

export function sourceOf(sim: Simulation, execution?: { status: string; stoppedAt?: Date }) {
  return { runs: sim.runs.over(), execution: async () => execution };
}

export function recordOf(sim: Simulation, runId: string, status = 'RUNNING') {
  return loadRun(sourceOf(sim, { status }), runId, sim.clock.now());
}

/** A page's words, roughly as they are read. */
export function wordsIn(html: string) {
  return html
    .replace(/<head>.*<\/head>/s, '')
    .replace(/<[^>]*>/g, ' ')
    .replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)))
    .replace(/\s+/g, ' ');
}
