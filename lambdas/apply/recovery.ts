import { CdkwaveError } from '../contract/errors';
import type { OperationOf, Resource } from '../contract/journal';
import { covers } from '../contract/likeness';
import type { Call } from './call';
import { carriesTagOf, findByName, nameTaken } from './names';
import type { TrackedCreate, WorkingState } from './working-state';

/** AWS remembers a client token for longer than this. */
const TOKEN_LIFE_MS = 24 * 60 * 60_000;
/** A slot was seen to be free before the intent. After this long, someone else may well have taken it. */
const STALE_CHECK_MS = 15 * 60_000;

/**
 * Did that create happen? Asked before a create is sent for a second time.
 *
 * Gives the resource if it did; `absent` if it did not, and `unwanted` if nobody is waiting for it any more; `repeat`
 * where sending it again is the way to find out. Throws where there is no way to tell.
 */
export async function recover(
  call: Call,
  { operation, progress, startedAt }: TrackedCreate,
  working: WorkingState,
  now: number,
): Promise<Resource | 'absent' | 'unwanted' | 'repeat'> {
  const { recovery, slots } = call.provider;
  if (recovery === 'repeat') {
    if (!slots && progress?.checkpoint === undefined && now - startedAt > TOKEN_LIFE_MS) {
      throw new CdkwaveError(
        'OUTCOME_UNKNOWN',
        'The answer to its create was lost, and its client token has expired since.',
      );
    }
    if (
      slots &&
      working.settlingSince !== undefined &&
      now - startedAt > STALE_CHECK_MS &&
      (await isOverwritten(call, operation))
    ) {
      throw new CdkwaveError(
        'OUTCOME_UNKNOWN',
        'Its place now holds something other than what the interrupted run would have put there.',
      );
    }
    return 'repeat';
  }
  if (recovery === 'none' && progress?.doubt) {
    throw new CdkwaveError(
      'OUTCOME_UNKNOWN',
      'The answer to its create was lost, and AWS offers no way to tell whether it happened.',
    );
  }
  const found = recovery === 'none' ? undefined : await findOurs(call, operation, working);
  const stopping = working.settlingSince !== undefined || (working.phase === 'forward' && working.failures.length > 0);
  return found ?? (stopping ? 'unwanted' : 'absent');
}

async function isOverwritten(call: Call, { after }: OperationOf<'create'>): Promise<boolean> {
  const request = await call.existing(after, 'recorded');
  if ((await call.provider.occupied?.(call.context, request.properties))?.length === 0) return false;
  return !covers(
    (await call.provider.read(call.context, request))?.properties,
    await call.resolve(after.properties, 'recorded'),
  );
}

/** What this operation made. Throws if something else has its name. */
export async function findOurs(
  call: Call,
  { after, name }: OperationOf<'create'>,
  working: WorkingState,
): Promise<Resource | undefined> {
  const found = await findByName(call, after, name);
  if (!found) return undefined;
  const proven = name !== undefined || call.provider.recovery === 'tag' || (await carriesTagOf(found, after));
  if (proven === false) throw nameTaken(found.physicalId);
  // With no tag to go by, the name was free a moment before the intent. After an aborted run that proves nothing.
  if (proven === undefined && working.settlingSince !== undefined) {
    throw new CdkwaveError(
      'OUTCOME_UNKNOWN',
      `${found.physicalId} exists, but nothing proves that the interrupted run made it.`,
    );
  }
  return call.storable(found, after);
}
