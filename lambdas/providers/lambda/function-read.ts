import {
  GetFunctionCodeSigningConfigCommand,
  type GetFunctionResponse,
  GetFunctionRecursionConfigCommand,
  GetRuntimeManagementConfigCommand,
  type LambdaClient,
} from '@aws-sdk/client-lambda';
import type { JsonObject } from '../../contract/json';
import { present } from '../shared/errors';
import { pick, toJson, unlessEmpty } from '../shared/properties';
import { tagListOrNone } from '../shared/tags';
import { unlessMissing } from './api';

export async function liveProperties(lambda: LambdaClient, answer: GetFunctionResponse): Promise<JsonObject> {
  const live = present(answer.Configuration, 'function configuration');
  const target = { FunctionName: live.FunctionName };
  const isZip = live.PackageType !== 'Image';
  const [recursion, signing, runtime] = await Promise.all([
    lambda.send(new GetFunctionRecursionConfigCommand(target)),
    isZip ? unlessMissing(lambda.send(new GetFunctionCodeSigningConfigCommand(target))) : undefined,
    isZip ? unlessMissing(lambda.send(new GetRuntimeManagementConfigCommand(target))) : undefined,
  ]);
  const { VpcConfig: vpc, Environment: environment } = live;
  return toJson({
    ...pick(live, 'FunctionName', 'Role', 'Handler', 'Runtime', 'Timeout', 'MemorySize', 'PackageType'),
    ...pick(live, 'Architectures', 'TracingConfig', 'EphemeralStorage', 'LoggingConfig', 'DurableConfig'),
    TenancyConfig: live.TenancyConfig,
    Description: live.Description || undefined,
    KmsKeyArn: live.KMSKeyArn || undefined,
    Code: unlessEmpty(
      toJson<JsonObject>({
        ImageUri: isZip ? undefined : answer.Code?.ImageUri,
        CodeSha256: live.CodeSha256 || undefined,
      }),
    ),
    ImageConfig: live.ImageConfigResponse?.ImageConfig,
    Layers: unlessEmpty((live.Layers ?? []).map(({ Arn }) => Arn)),
    Environment: unlessEmpty(environment?.Variables ?? {}) && { Variables: environment?.Variables },
    VpcConfig: vpc?.SubnetIds?.length
      ? pick(vpc, 'SubnetIds', 'SecurityGroupIds', 'Ipv6AllowedForDualStack')
      : undefined,
    DeadLetterConfig: live.DeadLetterConfig?.TargetArn ? live.DeadLetterConfig : undefined,
    FileSystemConfigs: unlessEmpty(live.FileSystemConfigs ?? []),
    SnapStart: live.SnapStart && pick(live.SnapStart, 'ApplyOn'),
    ReservedConcurrentExecutions: answer.Concurrency?.ReservedConcurrentExecutions,
    RecursiveLoop: recursion.RecursiveLoop,
    CodeSigningConfigArn: signing?.CodeSigningConfigArn || undefined,
    RuntimeManagementConfig: runtime && pick(runtime, 'UpdateRuntimeOn', 'RuntimeVersionArn'),
    Tags: tagListOrNone(answer.Tags ?? {}),
  });
}
