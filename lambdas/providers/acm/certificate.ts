import {
  ACMClient,
  AddTagsToCertificateCommand,
  type CertificateDetail,
  type CertificateExport,
  type CertificateTransparencyLoggingPreference,
  DeleteCertificateCommand,
  DescribeCertificateCommand,
  KeyAlgorithm,
  ListTagsForCertificateCommand,
  paginateListCertificates,
  RemoveTagsFromCertificateCommand,
  RequestCertificateCommand,
  UpdateCertificateOptionsCommand,
  type ValidationMethod,
} from '@aws-sdk/client-acm';
import * as z from 'zod';
import { isNamed, messageOf } from '../../contract/errors';
import { done, type Made, OPERATION_TAG, pending, type Provider, type Tags } from '../provider';
import { nameAs, sameName, ZONE_BUSY } from '../shared/dns';
import { ignoring, present, updateNotSupported } from '../shared/errors';
import { arnPattern, idLike } from '../shared/ids';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { oneOf, partial, tagList, text, textList } from '../shared/schema';
import { runSubsteps } from '../shared/steps';
import { fromTagList, tagSubsteps, tagListOrNone, toTagList } from '../shared/tags';
import { waitForUsers } from './in-use';
import { issued, writeValidationRecords } from './validation';

const schema = partial({
  SubjectAlternativeNames: textList,
  ValidationMethod: oneOf<ValidationMethod>(),
  DomainValidationOptions: z.array(
    z.strictObject({ DomainName: text, HostedZoneId: text.optional(), ValidationDomain: text.optional() }),
  ),
  CertificateAuthorityArn: text,
  CertificateExport: oneOf<CertificateExport>(),
  CertificateTransparencyLoggingPreference: oneOf<CertificateTransparencyLoggingPreference>(),
  KeyAlgorithm: oneOf<KeyAlgorithm>(),
  Tags: tagList,
}).extend({ DomainName: text });
type Properties = z.infer<typeof schema>;

const NOT_FOUND = 'ResourceNotFoundException';
/** An earlier change to the certificate has not finished. */
const BUSY = 'ConflictException';

export const certificate: Provider<Properties> = {
  type: 'AWS::CertificateManager::Certificate',
  schema,
  // ACM remembers the idempotency token for an hour only. It covers the time in which a list may lack the new one.
  recovery: 'tag',
  tagProperty: 'Tags',
  timeoutMs: 2 * 60 * 60_000,
  isId: idLike(arnPattern('acm', 'certificate/.+'), 'CertificateArn'),
  attributesOf: (arn) => madeOf(arn).attributes,

  async find({ aws }, { properties, tags: { [OPERATION_TAG]: operation } }) {
    if (operation === undefined) return undefined;
    const client = aws.client(ACMClient);
    const input = { Includes: { keyTypes: Object.values(KeyAlgorithm) } };
    for await (const page of paginateListCertificates({ client }, input)) {
      for (const { CertificateArn = '', DomainName } of page.CertificateSummaryList ?? []) {
        if (!sameName(DomainName, properties.DomainName)) continue;
        const tags = await tagsOf(client, CertificateArn);
        if (tags[OPERATION_TAG] === operation) return { ...madeOf(CertificateArn), tags: async () => tags };
      }
    }
    return undefined;
  },

  async create({ aws }, { properties, tags, token }) {
    const { CertificateTransparencyLoggingPreference, CertificateExport: Export } = properties;
    const byEmail = (properties.DomainValidationOptions ?? []).flatMap(({ DomainName, ValidationDomain }) =>
      ValidationDomain ? { DomainName, ValidationDomain } : [],
    );
    const command = new RequestCertificateCommand({
      ...pick(properties, 'DomainName', 'ValidationMethod', 'CertificateAuthorityArn', 'KeyAlgorithm'),
      SubjectAlternativeNames: unlessEmpty(properties.SubjectAlternativeNames ?? []),
      DomainValidationOptions: unlessEmpty(byEmail),
      Options: (CertificateTransparencyLoggingPreference ?? Export) && {
        CertificateTransparencyLoggingPreference,
        Export,
      },
      IdempotencyToken: token.replaceAll('-', ''),
      Tags: tagListOrNone(tags),
    });
    return done(madeOf(present((await aws.client(ACMClient).send(command)).CertificateArn, 'certificate ARN')));
  },

  complete(context, { physicalId, properties, checkpoint }) {
    const acm = context.aws.client(ACMClient);
    const { ValidationMethod, DomainValidationOptions = [] } = properties;
    return runSubsteps(context.now, { transient: [NOT_FOUND], busy: [ZONE_BUSY] }, checkpoint, [
      ValidationMethod === 'DNS' &&
        (async () => writeValidationRecords(context, await get(acm, physicalId), DomainValidationOptions)),
      context.wait !== 'none' && (async () => issued(await get(acm, physicalId))),
    ]);
  },

  async update(context, request) {
    const acm = context.aws.client(ACMClient);
    const { physicalId: CertificateArn, previous, properties } = request;
    const [wasByDns, isByDns] = [previous, properties].map(({ ValidationMethod }) => ValidationMethod === 'DNS');
    if (wasByDns && !isByDns)
      throw updateNotSupported('Validation by DNS', 'Put it back, or give the certificate a new logical id.');
    const { CertificateTransparencyLoggingPreference = 'ENABLED', DomainValidationOptions = [] } = properties;
    const validateByDns = [
      () => acm.send(new UpdateCertificateOptionsCommand({ CertificateArn, Options: { ValidationMethod: 'DNS' } })),
      async () => writeValidationRecords(context, await get(acm, CertificateArn), DomainValidationOptions),
    ];
    const Options = { CertificateTransparencyLoggingPreference };
    return runSubsteps(context.now, { busy: [BUSY, ZONE_BUSY] }, request.checkpoint, [
      ...(isByDns && !wasByDns ? validateByDns : []),
      changed(request, 'CertificateTransparencyLoggingPreference') &&
        (() => acm.send(new UpdateCertificateOptionsCommand({ CertificateArn, Options }))),
      ...tagSubsteps(request, {
        add: (tags) => acm.send(new AddTagsToCertificateCommand({ CertificateArn, Tags: toTagList(tags) })),
        remove: (keys) =>
          acm.send(new RemoveTagsFromCertificateCommand({ CertificateArn, Tags: keys.map((Key) => ({ Key })) })),
      }),
    ]);
  },

  async delete(context, { physicalId: CertificateArn, checkpoint }) {
    const acm = context.aws.client(ACMClient);
    try {
      await ignoring([NOT_FOUND], acm.send(new DeleteCertificateCommand({ CertificateArn })));
      return done();
    } catch (error) {
      if (isNamed(error, BUSY)) return pending(messageOf(error), 1000);
      if (!isNamed(error, 'ResourceInUseException')) throw error;
      return waitForUsers(context, CertificateArn, (await get(acm, CertificateArn)).InUseBy ?? [], checkpoint);
    }
  },

  async read({ aws }, { physicalId, properties: declared }) {
    const acm = aws.client(ACMClient);
    const live = await ignoring([NOT_FOUND], get(acm, physicalId));
    if (!live) return undefined;
    return {
      attributes: madeOf(physicalId).attributes,
      properties: toJson({
        // All fixed at the request. ACM keeps no zone, and gives the others back in another spelling.
        ...pick(declared, 'DomainValidationOptions', 'SubjectAlternativeNames', 'KeyAlgorithm', 'CertificateExport'),
        DomainName: nameAs(declared.DomainName, live.DomainName),
        ValidationMethod: live.DomainValidationOptions?.[0]?.ValidationMethod ?? declared.ValidationMethod,
        CertificateAuthorityArn: live.CertificateAuthorityArn,
        CertificateTransparencyLoggingPreference: live.Options?.CertificateTransparencyLoggingPreference,
        Tags: tagListOrNone(await tagsOf(acm, physicalId)),
      }),
    };
  },
};

function madeOf(CertificateArn: string): Made {
  return { physicalId: CertificateArn, attributes: { CertificateArn } };
}

async function get(acm: ACMClient, CertificateArn: string): Promise<CertificateDetail> {
  return present((await acm.send(new DescribeCertificateCommand({ CertificateArn }))).Certificate, 'certificate');
}

async function tagsOf(acm: ACMClient, CertificateArn: string): Promise<Tags> {
  const answer = await ignoring([NOT_FOUND], acm.send(new ListTagsForCertificateCommand({ CertificateArn })));
  return fromTagList(answer?.Tags);
}
