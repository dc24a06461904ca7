import { groupBy } from 'es-toolkit';
import pMap from 'p-map';
import { isSensitive, WITHHELD_LINT } from '../../core/checks/sensitive.ts';
import { subjectSchema } from '../../core/model/knowledge.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import { loadContent } from '../../core/store/contents.ts';
import type { Service } from '../../core/store/service.ts';
import { decode } from '../../core/userdata/decode.ts';
import { lint, lintScript } from '../../core/userdata/lint.ts';
import { type Diagnosis, ok, warning } from './result.ts';

/** Names the desired versions whose lint errors block remedies. An upgrade can find an error in one published earlier. */
export async function checkDesiredVersions({ deployment }: Service, rows: Row[]): Promise<Diagnosis[]> {
  // Nobody published a baseline: it is only what an instance was launched with.
  const followers = rows.flatMap(({ knowledge, instance: { platform } }) =>
    subjectSchema.options.flatMap((subject) => {
      const desired = knowledge[subject]?.desired;
      if (!desired || desired.kind === 'baseline') return [];
      return { ...desired, sensitive: isSensitive(knowledge), scriptOn: subject === 'script' && platform };
    }),
  );
  const versions = Object.values(groupBy(followers, ({ hash, scriptOn }) => `${hash} ${scriptOn}`));
  const blocked = await pMap(
    versions,
    async (following) => {
      const { hash = '', scriptOn } = following[0] ?? {};
      const data = await decode(await loadContent(deployment, hash));
      const problems = scriptOn ? lintScript(data.bytes, scriptOn) : lint(data);
      const error = data.format !== 'empty' && problems.find(({ severity }) => severity === 'error');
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
