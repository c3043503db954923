import {
  CreateRepositoryCommand,
  DeleteLifecyclePolicyCommand,
  DeleteRepositoryCommand,
  DeleteRepositoryPolicyCommand,
  DescribeRepositoriesCommand,
  ECRClient,
  type EncryptionType,
  GetLifecyclePolicyCommand,
  GetRepositoryPolicyCommand,
  type ImageTagMutability,
  type ImageTagMutabilityExclusionFilterType,
  ListTagsForResourceCommand,
  PutImageScanningConfigurationCommand,
  PutImageTagMutabilityCommand,
  type PutImageTagMutabilityRequest,
  PutLifecyclePolicyCommand,
  type Repository,
  SetRepositoryPolicyCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-ecr';
import * as z from 'zod';
import { parseJson, sameValue } from '../../contract/json';
import { done, type Made, type Provider, type Tags } from '../provider';
import { explain, ignoring, present } from '../shared/errors';
import { arnOf, idLike, isoTime, PLAIN } from '../shared/ids';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { document, flag, oneOf, partial, tagList, text } from '../shared/schema';
import { runSubsteps, type Substep } from '../shared/steps';
import { fromTagList, tagSubsteps, tagListOrNone, toTagList } from '../shared/tags';

const schema = partial({
  RepositoryName: text,
  EmptyOnDelete: flag,
  EncryptionConfiguration: z.strictObject({ EncryptionType: oneOf<EncryptionType>(), KmsKey: text.optional() }),
  ImageScanningConfiguration: z.strictObject({ ScanOnPush: flag.optional() }),
  ImageTagMutability: oneOf<ImageTagMutability>(),
  ImageTagMutabilityExclusionFilters: z.array(
    z.strictObject({
      ImageTagMutabilityExclusionFilterType: oneOf<ImageTagMutabilityExclusionFilterType>(),
      ImageTagMutabilityExclusionFilterValue: text,
    }),
  ),
  LifecyclePolicy: partial({ LifecyclePolicyText: text, RegistryId: text }),
  RepositoryPolicyText: document,
  Tags: tagList,
});
type Properties = z.infer<typeof schema>;

const NOT_FOUND = 'RepositoryNotFoundException';
const NO_POLICY = ['RepositoryPolicyNotFoundException', 'LifecyclePolicyNotFoundException'];
/** ECR says this of a policy that names a role it does not know yet. */
const RETRY = {
  transient: [{ name: 'InvalidParameterException', message: /invalid repository policy|principal not found/i }],
};

export const repository: Provider<Properties> = {
  type: 'AWS::ECR::Repository',
  schema,
  recovery: 'name',
  naming: { property: 'RepositoryName', maxLength: 256, lowerCase: true, decorate: (name) => name.replace(/-+/g, '-') },
  tagProperty: 'Tags',
  isId: idLike(PLAIN, 'Arn'),
  attributesOf: (name, env) => ({ Arn: arnOf(env, 'ecr', `repository/${name}`) }),

  async find({ aws }, { name }) {
    const ecr = aws.client(ECRClient);
    const live = await describe(ecr, name);
    return live && { ...madeOf(live), tags: () => tagsOf(ecr, live) };
  },

  async create({ aws }, { name, properties, tags }) {
    const { EncryptionConfiguration: encryption } = properties;
    const command = new CreateRepositoryCommand({
      ...mutability(name, properties),
      imageScanningConfiguration: scanning(properties),
      encryptionConfiguration: encryption && { encryptionType: encryption.EncryptionType, kmsKey: encryption.KmsKey },
      tags: tagListOrNone(tags),
    });
    return done(madeOf(present((await aws.client(ECRClient).send(command)).repository, 'repository')));
  },

  complete: ({ aws, now }, { physicalId, properties, checkpoint }) =>
    runSubsteps(
      now,
      RETRY,
      checkpoint,
      policySubsteps(aws.client(ECRClient), physicalId, { previous: {}, properties }),
    ),

  update({ aws, env, now }, request) {
    const ecr = aws.client(ECRClient);
    const { physicalId: repositoryName, properties } = request;
    const resourceArn = arnOf(env, 'ecr', `repository/${repositoryName}`);
    const scan = { repositoryName, imageScanningConfiguration: scanning(properties) };
    return runSubsteps(now, RETRY, request.checkpoint, [
      changed(request, 'ImageTagMutability', 'ImageTagMutabilityExclusionFilters') &&
        (() => ecr.send(new PutImageTagMutabilityCommand(mutability(repositoryName, properties)))),
      changed(request, 'ImageScanningConfiguration') &&
        (() => ecr.send(new PutImageScanningConfigurationCommand(scan))),
      ...policySubsteps(ecr, repositoryName, request),
      ...tagSubsteps(request, {
        add: (tags) => ecr.send(new TagResourceCommand({ resourceArn, tags: toTagList(tags) })),
        remove: (tagKeys) => ecr.send(new UntagResourceCommand({ resourceArn, tagKeys })),
      }),
    ]);
  },

  async delete({ aws }, { physicalId: repositoryName, properties: { EmptyOnDelete: force = false } }) {
    const call = aws.client(ECRClient).send(new DeleteRepositoryCommand({ repositoryName, force }));
    const message = `Repository ${repositoryName} still holds images. Delete them, or deploy it with emptyOnDelete first, then run again.`;
    await ignoring([NOT_FOUND], call).catch(explain('RepositoryNotEmptyException', message));
    return done();
  },

  async read({ aws }, { physicalId: repositoryName, properties: { LifecyclePolicy: declared } }) {
    const ecr = aws.client(ECRClient);
    const live = await describe(ecr, repositoryName);
    if (!live) return undefined;
    const [policy, lifecycle, tags] = await Promise.all([
      ignoring(NO_POLICY, ecr.send(new GetRepositoryPolicyCommand({ repositoryName }))),
      ignoring(NO_POLICY, ecr.send(new GetLifecyclePolicyCommand({ repositoryName }))),
      tagsOf(ecr, live),
    ]);
    const rules = lifecycle?.lifecyclePolicyText;
    // ECR writes the text anew, in a layout of its own.
    const isDeclared = sameValue(
      document.safeParse(rules).data,
      document.safeParse(declared?.LifecyclePolicyText).data,
    );
    const { encryptionType = 'AES256', kmsKey } = live.encryptionConfiguration ?? {};
    const filters = (live.imageTagMutabilityExclusionFilters ?? []).map(({ filterType, filter }) => ({
      ImageTagMutabilityExclusionFilterType: filterType,
      ImageTagMutabilityExclusionFilterValue: filter,
    }));
    return {
      ...pick(madeOf(live), 'attributes', 'birthmark'),
      properties: toJson({
        RepositoryName: repositoryName,
        EncryptionConfiguration: { EncryptionType: encryptionType, KmsKey: kmsKey },
        ImageScanningConfiguration: { ScanOnPush: live.imageScanningConfiguration?.scanOnPush ?? false },
        ImageTagMutability: live.imageTagMutability,
        ImageTagMutabilityExclusionFilters: unlessEmpty(filters),
        LifecyclePolicy: isDeclared ? declared : rules && { ...declared, LifecyclePolicyText: rules },
        RepositoryPolicyText: policy?.policyText && parseJson(policy.policyText),
        Tags: tagListOrNone(tags),
      }),
    };
  },
};

async function describe(ecr: ECRClient, name: string): Promise<Repository | undefined> {
  const command = new DescribeRepositoriesCommand({ repositoryNames: [name] });
  return (await ignoring([NOT_FOUND], ecr.send(command)))?.repositories?.[0];
}

async function tagsOf(ecr: ECRClient, { repositoryArn: resourceArn }: Repository): Promise<Tags> {
  return fromTagList((await ecr.send(new ListTagsForResourceCommand({ resourceArn }))).tags);
}

function madeOf({ repositoryName, repositoryArn: Arn, repositoryUri: RepositoryUri, createdAt }: Repository): Made {
  return {
    physicalId: present(repositoryName, 'repository name'),
    attributes: toJson({ Arn, RepositoryUri }),
    birthmark: isoTime(createdAt),
  };
}

function scanning({ ImageScanningConfiguration }: Properties): { scanOnPush: boolean } {
  return { scanOnPush: ImageScanningConfiguration?.ScanOnPush ?? false };
}

function mutability(repositoryName: string, properties: Properties): PutImageTagMutabilityRequest {
  const filters = (properties.ImageTagMutabilityExclusionFilters ?? []).map((each) => ({
    filterType: each.ImageTagMutabilityExclusionFilterType,
    filter: each.ImageTagMutabilityExclusionFilterValue,
  }));
  const imageTagMutability = properties.ImageTagMutability ?? 'MUTABLE';
  return { repositoryName, imageTagMutability, imageTagMutabilityExclusionFilters: unlessEmpty(filters) };
}

function policySubsteps(
  ecr: ECRClient,
  repositoryName: string,
  change: { previous: Properties; properties: Properties },
): Substep[] {
  const { RepositoryPolicyText: policy, LifecyclePolicy } = change.properties;
  const { LifecyclePolicyText: lifecyclePolicyText, RegistryId: registryId } = LifecyclePolicy ?? {};
  return [
    changed(change, 'RepositoryPolicyText') &&
      (() =>
        policy
          ? ecr.send(new SetRepositoryPolicyCommand({ repositoryName, policyText: JSON.stringify(policy) }))
          : ignoring(NO_POLICY, ecr.send(new DeleteRepositoryPolicyCommand({ repositoryName })))),
    changed(change, 'LifecyclePolicy') &&
      (() =>
        lifecyclePolicyText
          ? ecr.send(new PutLifecyclePolicyCommand({ repositoryName, registryId, lifecyclePolicyText }))
          : ignoring(NO_POLICY, ecr.send(new DeleteLifecyclePolicyCommand({ repositoryName })))),
  ];
}
