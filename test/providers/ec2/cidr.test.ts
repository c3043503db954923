import { canonicalRange } from '../../../lambdas/providers/ec2/cidr';

test.each([
  ['100.68.0.18/18', '100.68.0.0/18'],
  ['10.1.255.3/17', '10.1.128.0/17'],
  ['192.0.2.1/32', '192.0.2.1/32'],
  ['::/0', '::/0'],
  ['2001:0DB8:0:1234:0:0:0:1/56', '2001:db8:0:1200::/56'],
  ['pl-1234', 'pl-1234'],
  ['not a range/8', 'not a range/8'],
])('%s is stored as %s', (range, stored) => expect(canonicalRange(range)).toBe(stored));
