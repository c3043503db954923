import { KMSClient } from '@aws-sdk/client-kms';
import type { ResourceServices, Services } from '../apply/services';
import { type ClientOptions, Clients } from '../aws/clients';
import type { Settings } from '../contract/control-plane';
import { type StackCursor, stackCursor } from '../contract/tasks';
import { allProviders } from '../providers';
import { kmsDataKeys, Vault } from '../store/vault';
import { type Invocation, OWN_CLIENT, type Task } from './entry';

/** The rest of a Lambda's time is for the steps in flight to end, and for the journal. */
const SHARE_FOR_STARTING = 2 / 3;

const kms = new KMSClient(OWN_CLIENT);

/** Gives a task the clients and providers through which it reaches resources. */
export function resourceTask(
  task: (services: ResourceServices, cursor: StackCursor) => Promise<StackCursor>,
  credentialsFor?: (settings: Settings) => ClientOptions['credentials'],
): Task {
  return async (services, input, invocation) => {
    const clients = clientsFor(services.settings, credentialsFor?.(services.settings));
    try {
      return await task(resourceServices(services, clients, invocation), stackCursor.parse(input));
    } finally {
      clients.close();
    }
  };
}

/** The caller closes them. */
export function clientsFor({ callTimeoutSeconds }: Settings, credentials: ClientOptions['credentials']): Clients {
  return new Clients({ callTimeoutMs: callTimeoutSeconds * 1000, credentials });
}

/** For one task. It has a vault of its own, so no secret passes from one task to another. */
export function resourceServices(services: Services, clients: Clients, invocation: Invocation): ResourceServices {
  const { settings } = services;
  const vault = new Vault(kmsDataKeys(kms, settings.keyArn));
  invocation.secrets.push(vault.known);
  return { ...services, clients, vault, budgetMs: budgetOf(invocation), providers: allProviders(settings) };
}

export function budgetOf({ context }: Invocation): number {
  return context.getRemainingTimeInMillis() * SHARE_FOR_STARTING;
}
