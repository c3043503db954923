// Compiles the CDK's service spec, which takes a second to load, into the few facts that lambdas/providers/spec.ts reads.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const target = new URL('../lambdas/providers/spec-table.generated.js', import.meta.url);
const securityTarget = new URL('../dist/.build/security-spec.js', import.meta.url);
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

/** Stands in for the whole spec in a bundle, with only what the CDK's security diff looks up. */
function securitySpec(db) {
  const marked = ({ scrutinizable = 'None' }) => scrutinizable !== 'None';
  const models = db.all('resource').flatMap((resource) => {
    const properties = Object.entries(resource.properties)
      .filter(([, property]) => marked(property))
      .map(([name, { scrutinizable }]) => [name, { scrutinizable }]);
    const model = { scrutinizable: resource.scrutinizable, properties: Object.fromEntries(properties) };
    return marked(resource) || properties.length > 0 ? [[resource.cloudFormationType, model]] : [];
  });
  return `const models = new Map(${JSON.stringify(models)});
exports.loadAwsServiceSpecSync = () => ({ lookup: (_entity, _index, _test, type) => [models.get(type)] });\n`;
}

function replace(file, text) {
  const draft = new URL(`${file.href}.${process.pid}`);
  mkdirSync(new URL('.', file), { recursive: true });
  writeFileSync(draft, header + text);
  renameSync(draft, file);
}

if (![target, securityTarget].every((file) => existsSync(file) && readFileSync(file, 'utf8').startsWith(header))) {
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
  replace(target, `exports.table = ${JSON.stringify(Object.fromEntries(rows))};\n`);
  replace(securityTarget, securitySpec(db));
}
