import { Simulation, thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';

const APP = Array.from({ length: 8 }, (_, place) => ({ name: `S${place}`, resources: { A: thing() } }));

const listing = (...pages: string[][]) =>
  function ListStacks({ NextToken = '0', StackStatusFilter }: any) {
    expect(StackStatusFilter).toEqual(expect.arrayContaining(['CREATE_IN_PROGRESS', 'DELETE_FAILED']));
    const page = Number(NextToken);
    const StackSummaries = pages[page]!.map((StackName) => ({ StackName }));
    return { StackSummaries, NextToken: page + 1 < pages.length ? `${page + 1}` : undefined };
  };
const denied = () => {
  throw refusal('AccessDenied', 'Denied', 403);
};

test.each([
  ['asks only about those that a listing shows', listing(['Other'], ['S3']), 1],
  ['asks about each where there are too many to list', listing(['A'], ['B'], ['C'], ['S3']), 8],
  ['asks about each where it may not list', denied, 8],
])('a first deploy of many stacks finds the one that CloudFormation has, and %s', async (_, list, described) => {
  const sim = new Simulation();
  sim.cloud.cloudFormationStacks.set('S3', {});
  sim.cloud.sdk.ListStacksCommand = list;
  const { stacks } = await sim.deploy(APP);
  expect(stacks.flatMap(({ stack, failures }) => failures.map(({ code }) => `${stack} ${code}`))).toEqual([
    'S3 CLOUDFORMATION_STACK_EXISTS',
  ]);
  expect(sim.calls.filter(({ name }) => name === 'aws DescribeStacks')).toHaveLength(described);
});
