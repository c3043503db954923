import type { Provider } from '../provider';
import { account } from './account';
import { authorizer } from './authorizer';
import { deployment } from './deployment';
import { method } from './method';
import { resource } from './resource';
import { restApi } from './rest-api';
import { stage } from './stage';

export const providers: Provider[] = [account, authorizer, deployment, method, resource, restApi, stage];
