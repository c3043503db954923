// npm run bench -- [--peer COMMAND] [--rounds N] [--only JOB,JOB]. docs/performance.md explains the figures.
import '../support/environment';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { BIN, LocalControlPlane } from '../support/control-plane';
import { delay, rewrite } from '../support/proxy';
import { type Job, JOBS, LATENCY_MS, SECRET, type Step } from './jobs';
import { measure, type Sample } from './meter';

const PEER_BUCKET = 'peer-state';

interface Row {
  step: Step;
  ours: Sample[];
  peer: Sample[];
}

function median(samples: Sample[], field: keyof Sample) {
  const values = samples.flatMap((sample) => sample[field] ?? []).sort((a, b) => a - b);
  return values.length === 0
    ? undefined
    : (values[Math.floor((values.length - 1) / 2)] + values[Math.floor(values.length / 2)]) / 2;
}

async function runJob(plane: LocalControlPlane, job: Job, rounds: number, peer: string | undefined) {
  const rows = new Map<string, Row>();
  const tools = {
    ours: [process.execPath, BIN],
    // The command is the user's own, so their shell may split it. Our arguments are passed on untouched.
    peer: peer && job.compared ? ['sh', '-c', `exec ${peer} "$@"`, 'sh'] : undefined,
  };
  for (let round = 0; round < (job.once ? 1 : rounds); round++) {
    for (const tool of ['ours', 'peer'] as const) {
      const command = tools[tool];
      for (const step of command ? job.steps(`${tool}${job.name}${round}`) : []) {
        plane.proxy.reset();
        if (!step.unmeasured) plane.proxy.on({}, delay(LATENCY_MS));
        // An SQS client may send a queue's calls to the host in its URL, which must not be a way round the proxy.
        if (tool === 'peer')
          plane.proxy.on(
            { service: 'sqs', action: 'CreateQueue' },
            rewrite((body) => body.replace(/http:\/\/[^/]+/, plane.proxy.url)),
          );
        job.conditions?.(plane.proxy);
        const sample = await measure(plane, [...command!, ...step.args], {
          ...process.env,
          CDKD_STATE_BUCKET: PEER_BUCKET,
        });
        console.error(`${tool}: ${step.title}: ${Math.round(sample.wallMs)} ms, ${sample.calls} calls`);
        if (!step.unmeasured)
          rows
            .set(step.title, rows.get(step.title) ?? { step, ours: [], peer: [] })
            .get(step.title)!
            [tool].push(sample);
      }
    }
  }
  return [...rows.values()];
}

function print(rows: Row[]) {
  const shown = (value: number | undefined, digits: number, unit = '') =>
    value === undefined ? '' : `${value.toFixed(digits)}${unit}`;
  const line = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);
  const table = (...header: string[]) => (console.log(), line(...header), line(...header.map(() => '---')));
  const seconds = (samples: Sample[]) => median(samples, 'wallMs')! / 1000;

  console.log(
    `${cpus().length} × ${cpus()[0].model}, Node ${process.version}, ${LATENCY_MS} ms added to every AWS call.`,
  );
  console.log("The emulator's state transitions are faster than AWS's, and its Lambdas are warm.");
  table(
    'Job',
    'Time',
    'AWS calls',
    'Transitions',
    'Written to S3',
    'Peak Lambda memory',
    'Cost',
    'Time / critical path',
  );
  for (const { step, ours } of rows) {
    const ratio = step.criticalPathMs && (seconds(ours) * 1000) / step.criticalPathMs;
    const counts = [
      shown(median(ours, 'calls'), 0),
      shown(median(ours, 'transitions'), 0),
      shown(median(ours, 'bytesWritten')! / 1024, 0, ' KB'),
    ];
    line(
      step.title,
      shown(seconds(ours), 2, ' s'),
      ...counts,
      shown(median(ours, 'peakMegabytes'), 0, ' MB'),
      `$${shown(median(ours, 'dollars'), 4)}`,
      shown(ratio, 2),
    );
  }
  const compared = rows.filter(({ peer }) => peer.length > 0);
  const startUp = compared.find(({ step }) => step.args[0] === '--version');
  if (compared.length > 0) table('Job', 'cdkwave', 'Peer', 'Times as fast', 'Peer less its start-up', "Peer's calls");
  for (const { step, ours, peer } of compared) {
    const working = startUp && step !== startUp.step ? seconds(peer) - seconds(startUp.peer) : undefined;
    line(
      step.title,
      shown(seconds(ours), 2, ' s'),
      shown(seconds(peer), 2, ' s'),
      shown(seconds(peer) / seconds(ours), 1),
      shown(working, 2, ' s'),
      shown(median(peer, 'calls'), 0),
    );
  }
}

async function main() {
  const { values } = parseArgs({
    options: { peer: { type: 'string' }, rounds: { type: 'string', default: '5' }, only: { type: 'string' } },
  });
  const names = values.only?.split(',') ?? JOBS.map(({ name }) => name);
  const jobs = JOBS.filter(({ name }) => names.includes(name));
  if (jobs.length < names.length) throw new Error(`--only takes some of: ${JOBS.map(({ name }) => name).join(', ')}.`);
  if (!/^[1-9]\d?$/.test(values.rounds)) throw new Error('--rounds takes a number from 1 to 99.');

  const plane = new LocalControlPlane();
  try {
    await plane.start({ proxy: true });
    await new SecretsManager().createSecret({ Name: SECRET, SecretString: 'not-a-real-secret' });
    await new S3().createBucket({ Bucket: PEER_BUCKET });
    // One round that is not counted starts the Lambdas.
    await runJob(plane, JOBS[1], 1, undefined);
    const rows: Row[] = [];
    for (const job of jobs) rows.push(...(await runJob(plane, job, Number(values.rounds), values.peer)));
    print(rows);
  } finally {
    await plane.stop();
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
