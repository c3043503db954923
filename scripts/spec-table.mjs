// Compiles the CDK's service spec, which takes a second to load, into the few facts that lambdas/plan/spec.ts reads.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const target = new URL('../lambdas/plan/spec-table.generated.js', import.meta.url);
const { version } = require('@aws-cdk/aws-service-spec/package.json');
const script = createHash('sha256')
  .update(readFileSync(new URL(import.meta.url)))
  .digest('hex');
const header = `// Generated from @aws-cdk/aws-service-spec ${version} by scripts/spec-table.mjs (${script.slice(0, 12)}).\n`;

/** The paths below these properties at which a change needs a new resource. `*` is any item of a list. */
function createOnlyPaths(db, properties, seen = []) {
  return Object.entries(properties).flatMap(([name, property]) => {
    if (property.causesReplacement === 'yes') return [[name]];
    const [steps, type] =
      property.type.type === 'array' ? [[name, '*'], property.type.element] : [[name], property.type];
    if (type.type !== 'ref' || seen.includes(type.reference.$ref)) return [];
    const inner = db.get('typeDefinition', type.reference.$ref).properties;
    return createOnlyPaths(db, inner, [...seen, type.reference.$ref]).map((path) => [...steps, ...path]);
  });
}

if (!existsSync(target) || !readFileSync(target, 'utf8').startsWith(header)) {
  const db = require('@aws-cdk/aws-service-spec').loadAwsServiceSpecSync();
  const rows = db.all('resource').map((resource) => [
    resource.cloudFormationType,
    JSON.stringify({
      properties: Object.keys(resource.properties),
      attributes: Object.keys(resource.attributes),
      // A custom resource's ServiceToken is marked so, but CloudFormation refuses that change instead of replacing.
      createOnly:
        resource.cloudFormationType === 'AWS::CloudFormation::CustomResource'
          ? []
          : [...createOnlyPaths(db, resource.properties), ...(resource.additionalReplacementProperties ?? [])],
      identifier: resource.primaryIdentifier ?? [],
      ref: resource.cfnRefIdentifier,
      stateful: resource.isStateful,
      tags: resource.tagInformation && {
        property: resource.tagInformation.tagPropertyName,
        variant: resource.tagInformation.variant,
      },
    }),
  ]);
  const draft = new URL(`${target.href}.${process.pid}`);
  writeFileSync(draft, `${header}exports.table = ${JSON.stringify(Object.fromEntries(rows))};\n`);
  renameSync(draft, target);
}
