import { stackKey } from '../../../lambdas/contract/accounts';
import { groupBy } from '../../../lambdas/contract/groups';
import { openQuestions } from '../../actions/approvals';
import { listRuns } from '../../actions/run-list';
import { shortCaller, shortCommit } from '../../render/history';
import { badge, type Content, markup, moment, table } from '../../report/markup';
import { href, link, rowLink, stackHref } from '../links';
import { choiceField, empty, filterForm, matching, paged, searchField } from '../lists';
import { orProblem } from '../problems';
import type { Source } from '../source';
import { type StackRow, stackRows, STATUSES } from '../stack-rows';
import { CURRENT_MS, type Query, type Screen } from '../view';
import { questionsTable } from './approvals';
import { driftBadge } from './drift';
import { runsTable } from './runs';

/** Open runs are looked for among so many of the latest. */
const LATEST_RUNS = 20;

/** The first page: what waits for a decision, what is running, and what is deployed. */
export async function stacksView(source: Source, query: Query): Promise<Screen> {
  const lately = (name: string, read: () => Promise<Content>): Promise<Content> =>
    orProblem(source, source.recent(name, { ms: CURRENT_MS / 2 }, read));
  const [waiting, running, stacks] = await Promise.all([
    lately('waiting', () => waitingPart(source)),
    lately('running', () => runningPart(source)),
    orProblem(
      source,
      stackRows(source).then((rows) => stacksPart(source, rows, query)),
    ),
  ]);
  const body = markup`<h1>Stacks</h1><div id="waiting">${waiting}</div><div id="running">${running}</div><div id="stacks">${stacks}</div>`;
  return { title: 'Stacks', body, refreshMs: CURRENT_MS };
}

async function waitingPart({ plane }: Source): Promise<Content> {
  const open = await openQuestions(plane);
  return (
    open.length > 0 && markup`<section class="box open"><h2>Waiting for approval</h2>${questionsTable(open)}</section>`
  );
}

async function runningPart({ plane, session }: Source): Promise<Content> {
  const latest = await listRuns(plane, session.host, { limit: LATEST_RUNS });
  const open = latest.filter(({ status, waitingForApproval }) => status === 'RUNNING' && !waitingForApproval);
  return open.length > 0 && markup`<section class="box open"><h2>Running now</h2>${runsTable(open)}</section>`;
}

function stacksPart({ plane }: Source, rows: StackRow[], query: Query): Content {
  if (rows.length === 0)
    return empty(markup`No stack has been deployed yet. Run <code>cdkwave deploy</code> in your app.`);
  const placeOf = ({ stack }: StackRow): string => `${stack.account ?? plane.info.account} · ${stack.region}`;
  const orderOf = ({ stack }: StackRow): string => stackKey({ ...stack, name: `${stack.region}/${stack.name}` });
  const found = matching(
    rows.filter((row) => isWanted(row, query.status)),
    query,
    (row) => [row.stack.name, row.path, placeOf(row)],
  ).sort((a, b) => orderOf(a).localeCompare(orderOf(b), 'en', { numeric: true }));
  const { shown, pager } = paged(found, './', query, 'stack');
  const places = [...groupBy(shown, placeOf)].map(
    ([place, own]) =>
      markup`<h2>${place} ${!own[0]?.stack.account && plane.info.accounts?.length ? markup`<small>home account</small>` : ''}</h2><div class="by-place">${table(['Stack', 'Status', 'Drift', 'Last run'], own.map(cellsOf))}</div>`,
  );
  const troubles = ['failed', 'damaged', 'unfinished', 'drifted'].map((status) => {
    const { length } = rows.filter((row) => isWanted(row, status));
    return length > 0 && link(href('./', { status }), `${length} ${status}`);
  });
  return [
    filterForm({}, [
      searchField(query, 'name, path, account or region'),
      choiceField(query, 'status', 'Status', [...Object.keys(STATUSES), 'drifted']),
      troubles,
    ]),
    pager,
    found.length > 0 ? places : empty('No stack matches.'),
  ];
}

/** A stack that is gone has only its history left, and is listed on request. */
function isWanted({ status, drift }: StackRow, wanted: string | undefined): boolean {
  if (wanted === 'drifted') return drift?.status === 'drifted' && status !== 'gone';
  return wanted ? status === wanted : status !== 'gone';
}

function cellsOf({ stack, status, path, last, drift }: StackRow): Content[] {
  const who = [shortCaller(last?.requester, last?.requesterId), shortCommit(last?.origin)].filter(Boolean).join(' · ');
  return [
    markup`${rowLink(stackHref(stack), stack.name)} <small>${path !== stack.name && path}</small>`,
    badge({ tone: STATUSES[status], words: status }),
    drift && status !== 'gone' && driftBadge(drift),
    last &&
      markup`${last.action ?? last.command} <span class="whole">${moment(last.startedAt)}</span> <small>${who}</small>`,
  ];
}
