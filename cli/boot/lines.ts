import { excerptOf } from '../../core/boot/excerpt.ts';
import type { BootReading } from '../../core/boot/judge.ts';
import { scanInstances } from '../../core/checks/scan.ts';
import { isSensitive, WITHHELD } from '../../core/checks/sensitive.ts';
import type { Access } from '../../core/desired/version.ts';
import type { Instance } from '../../core/model/instance.ts';
import { subjectSchema, trackOf } from '../../core/model/knowledge.ts';
import type { Row } from '../../core/model/row.ts';
import { scopeOf } from '../../core/model/scope.ts';
import { TAGS } from '../../core/model/tags.ts';
import { decode } from '../../core/userdata/decode.ts';
import { DEFAULT_READS_PER_SECOND } from '../support/scan-targets.ts';
import type { BootCommandReport } from './report.ts';

const SOURCE_UNREADABLE =
  "The console's lines are not shown, because the instance's source could not be read to learn whether it is sensitive.";

export interface FailedBoot {
  instance: Instance;
  reading: BootReading;
  row: Row | undefined;
}

/** The masked lines around each failure in one Region, by instance id, or the reason for withholding them. */
export async function linesToShow(
  failures: FailedBoot[],
  access: Access,
): Promise<[string, Partial<BootCommandReport>][]> {
  const instances = failures.map(({ instance }) => instance);
  if (!instances[0]) return [];
  const scanned = await scanInstances(scopeOf(instances[0]), instances, {
    access,
    readsPerSecond: DEFAULT_READS_PER_SECOND,
    onScanned() {},
    onTrailProblem() {},
  });
  const show = async ({ instance, reading, row }: FailedBoot, index: number) => {
    const { knowledge, bytesOf } = scanned[index] ?? {};
    if (!knowledge || !bytesOf) return { withheld: SOURCE_UNREADABLE };
    if (isSensitive(knowledge) || (row && isSensitive(row.knowledge))) return { withheld: WITHHELD };
    const namesSource = TAGS.desired in instance.tags || TAGS.script in instance.tags;
    if (namesSource && subjectSchema.options.some((subject) => trackOf(knowledge, subject).problem))
      return { withheld: SOURCE_UNREADABLE };
    const userData = knowledge.stored && (await decode(await bytesOf(knowledge.stored.hash)));
    return {
      lines: excerptOf(
        reading,
        userData?.parts.map(({ text }) => text),
      ),
    };
  };
  return Promise.all(
    failures.map(async (each, index) => [each.instance.instanceId, await show(each, index)]),
  );
}
