import { groupBy } from 'es-toolkit';
import pMap from 'p-map';
import { isSensitive, WITHHELD_LINT } from '../../core/checks/sensitive.ts';
import { counted } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import { loadContent } from '../../core/store/contents.ts';
import type { Service } from '../../core/store/service.ts';
import { decode } from '../../core/userdata/decode.ts';
import { lint } from '../../core/userdata/lint.ts';
import { type Diagnosis, firstFew, ok, warning } from './result.ts';

/** Names the desired versions whose lint errors block remedies. An upgrade can find an error in one published earlier. */
export async function checkDesiredVersions({ deployment }: Service, rows: Row[]): Promise<Diagnosis[]> {
  // Nobody published a baseline: it is only what an instance was launched with.
  const followers = rows.flatMap(({ knowledge }) => {
    const { desired } = knowledge.userData;
    return desired && desired.kind !== 'baseline' ? { ...desired, sensitive: isSensitive(knowledge) } : [];
  });
  const versions = Object.entries(groupBy(followers, ({ hash }) => hash));
  const blocked = await pMap(
    versions,
    async ([hash, following]) => {
      const data = await decode(await loadContent(deployment, hash));
      const error = data.format !== 'empty' && lint(data).find(({ severity }) => severity === 'error');
      if (!error) return [];
      const sources = firstFew([...new Set(following.map(({ source }) => source))]);
      const where = `${error.rule}${error.line ? `, line ${error.line}` : ''}`;
      const { message, fix } = following.some(({ sensitive }) => sensitive) ? WITHHELD_LINT : error;
      return warning(
        `${sources} (${hash.slice(0, 8)}) has a lint error that blocks remedies for ${counted(following.length, 'instance')} (${where}): ${message}`,
        `${fix} Then publish it again.`,
      );
    },
    { concurrency: 8 },
  );
  const found = blocked.flat();
  return found.length > 0 ? found : [ok(`No lint error in ${counted(versions.length, 'desired version')}.`)];
}
