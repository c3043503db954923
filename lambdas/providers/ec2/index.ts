import type { Provider } from '../provider';
import { eip } from './eip';
import { gatewayAttachment } from './gateway-attachment';
import { instance } from './instance';
import { internetGateway } from './internet-gateway';
import { natGateway } from './nat-gateway';
import { networkAclEntry } from './network-acl-entry';
import { route } from './route';
import { routePropagation } from './route-propagation';
import { routeTable } from './route-table';
import { routeTableAssociation } from './route-table-association';
import { securityGroup } from './security-group';
import { securityGroupEgress, securityGroupIngress } from './security-group-rule';
import { subnet } from './subnet';
import { vpc } from './vpc';

export const providers: Provider[] = [
  vpc,
  subnet,
  routeTable,
  route,
  routeTableAssociation,
  routePropagation,
  networkAclEntry,
  internetGateway,
  gatewayAttachment,
  eip,
  natGateway,
  securityGroup,
  securityGroupIngress,
  securityGroupEgress,
  instance,
];
