import { driftLines } from '../../../cli/render/drift';

test("a resource whose name is now another's is not just called deleted", () => {
  const reason = 'it now belongs to the stack Other (us-east-1)';
  const finding = {
    stack: 'App',
    logicalId: 'Q',
    path: 'Q',
    resourceType: 'AWS::SQS::Queue',
    differences: [],
    notCompared: [],
  };
  const shown = JSON.stringify(driftLines('App', [{ ...finding, status: 'deleted', reason }], 'revert'));
  expect([shown.includes(reason), shown.includes('creates it again')]).toEqual([true, false]);
});
