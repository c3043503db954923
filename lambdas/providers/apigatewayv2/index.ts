import type { Provider } from '../provider';
import { api } from './api';
import { authorizer } from './authorizer';
import { integration } from './integration';
import { route } from './route';
import { stage } from './stage';

export const providers: Provider[] = [api, authorizer, integration, route, stage];
