import {
  CloudControlClient,
  CreateResourceCommand,
  GetResourceCommand,
  GetResourceRequestStatusCommand,
  UpdateResourceCommand,
} from '@aws-sdk/client-cloudcontrol';
import { useFake, WIDGET as TypeName } from './types';

const world = useFake();
const send = (command: any): Promise<any> => new CloudControlClient({}).send(command);
const create = async (state: object, ClientToken = 'first') =>
  (await send(new CreateResourceCommand({ TypeName, ClientToken, DesiredState: JSON.stringify(state) }))).ProgressEvent;
const poll = async ({ RequestToken }: any) =>
  (await send(new GetResourceRequestStatusCommand({ RequestToken }))).ProgressEvent.OperationStatus;
const patch = (Identifier: string, operation: object) =>
  send(new UpdateResourceCommand({ TypeName, Identifier, PatchDocument: JSON.stringify([operation]) }));

async function widget(state: object) {
  const event = await create(state);
  expect([await poll(event), await poll(event)]).toEqual(['IN_PROGRESS', 'SUCCESS']);
  return event.Identifier;
}

describe('the fake Cloud Control', () => {
  test('a token gives the same request again, and refuses a different one', async () => {
    expect(await create({ Size: 1 })).toEqual(await create({ Size: 1 }));
    await expect(create({ Size: 2 })).rejects.toMatchObject({ name: 'ClientTokenConflictException' });
    expect(world.fake.resources.size).toBe(1);
  });

  test('a resource takes one request at a time', async () => {
    const { Identifier } = await create({});
    await expect(patch(Identifier, { op: 'add', path: '/Size', value: 1 })).rejects.toMatchObject({
      name: 'ConcurrentOperationException',
    });
  });

  test('write-only values are missing from a read, and lost by a patch that leaves them out', async () => {
    const Identifier = await widget({ Password: 'p', Users: [{ Name: 'a', Password: 'q' }] });
    const { ResourceDescription } = await send(new GetResourceCommand({ TypeName, Identifier }));
    expect(JSON.parse(ResourceDescription.Properties)).toEqual({ Id: Identifier, Ratio: 1, Users: [{ Name: 'a' }] });
    expect(world.fake.stored(TypeName, Identifier).Password).toBe('p');
    await patch(Identifier, { op: 'add', path: '/Size', value: 1 });
    expect(world.fake.stored(TypeName, Identifier).Password).toBeUndefined();
  });

  test.each([
    ['replace', '/Password', 'ValidationException'],
    ['remove', '/Label', 'ValidationException'],
    ['add', '/Engine/Token', 'ValidationException'],
    ['add', '/Size', 'ValidationException'],
    ['add', '/Colour', 'ValidationException'],
    ['add', '/Id', 'ValidationException'],
    ['add', '/Zone', 'NotUpdatableException'],
  ])('%s of text at %s is refused with %s', async (op, path, name) => {
    const identifier = await widget({ Password: 'p', Zone: 'a' });
    await expect(patch(identifier, { op, path, value: 'a' })).rejects.toMatchObject({ name });
  });
});
