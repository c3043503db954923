import { KMSClient } from '@aws-sdk/client-kms';
import type { ResourceServices } from '../apply/services';
import { type ClientOptions, Clients } from '../aws/clients';
import type { Settings } from '../contract/control-plane';
import { type StackCursor, stackCursor } from '../contract/tasks';
import { allProviders } from '../providers';
import { kmsDataKeys, Vault } from '../store/vault';
import { OWN_CLIENT, type Task } from './entry';

/** The rest of a Lambda's time is for the steps in flight to end, and for the journal. */
const SHARE_FOR_STARTING = 2 / 3;

const kms = new KMSClient(OWN_CLIENT);

/** Gives a task the clients and providers through which it reaches resources. */
export function resourceTask(
  task: (services: ResourceServices, cursor: StackCursor) => Promise<StackCursor>,
  credentialsFor?: (settings: Settings) => ClientOptions['credentials'],
): Task {
  return async (services, input, invocation) => {
    const { settings } = services;
    const clients = new Clients({
      callTimeoutMs: settings.callTimeoutSeconds * 1000,
      credentials: credentialsFor?.(settings),
    });
    const vault = new Vault(kmsDataKeys(kms, settings.keyArn));
    invocation.secrets = vault.known;
    const budgetMs = invocation.context.getRemainingTimeInMillis() * SHARE_FOR_STARTING;
    try {
      return await task(
        { ...services, clients, vault, budgetMs, providers: allProviders(settings) },
        stackCursor.parse(input),
      );
    } finally {
      clients.close();
    }
  };
}
