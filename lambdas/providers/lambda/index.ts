import type { Provider } from '../provider';
import { alias } from './alias';
import { eventInvokeConfig } from './event-invoke-config';
import { eventSourceMapping } from './event-source-mapping';
import { lambdaFunction } from './function';
import { layerVersion } from './layer-version';
import { permission } from './permission';
import { url } from './url';
import { version } from './version';

export const providers: Provider[] = [
  lambdaFunction,
  permission,
  eventSourceMapping,
  version,
  alias,
  layerVersion,
  url,
  eventInvokeConfig,
];
