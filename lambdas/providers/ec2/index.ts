import type { Provider } from '../provider';
import { eip } from './eip';
import { gatewayAttachment } from './gateway-attachment';
import { instance } from './instance';
import { internetGateway } from './internet-gateway';
import { natGateway } from './nat-gateway';
import { route } from './route';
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
  internetGateway,
  gatewayAttachment,
  eip,
  natGateway,
  securityGroup,
  securityGroupIngress,
  securityGroupEgress,
  instance,
];
