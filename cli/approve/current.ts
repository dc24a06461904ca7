import { delay, groupBy } from 'es-toolkit';
import { listObjectVersions } from '../../core/desired/object.ts';
import { BUCKET_PREFIXES } from '../../core/model/deployment.ts';
import { UserError } from '../../core/model/errors.ts';
import type { Row } from '../../core/model/row.ts';
import { MINUTE, SECOND } from '../../core/model/time.ts';
import type { Service } from '../../core/store/service.ts';

const PATIENCE = MINUTE;

/** A published name whose newest version one of the rows has not been compared with yet. */
async function laggingName({ deployment }: Service, rows: Row[]): Promise<string | undefined> {
  const published = rows
    .filter((row) => !row.ended && row.assessment.status !== 'unknown')
    .flatMap(({ knowledge }) => [knowledge.userData, knowledge.script])
    .filter((track) => !track?.problem && !track?.sourceLost)
    .flatMap((track) => (track?.desired?.kind === 'published' ? [track.desired] : []));
  for (const [name, known] of Object.entries(groupBy(published, ({ source }) => source))) {
    const location = { bucket: deployment.bucket, key: BUCKET_PREFIXES.desired + name };
    const [newest] = await listObjectVersions(deployment, location);
    if (newest && known.some(({ version }) => version !== newest.id)) return name;
  }
  return undefined;
}

/** Straight after `publish`, the rows still show the version before it: approving that would do nothing. */
export async function onceCurrent(service: Service, select: () => Promise<Row[]>): Promise<Row[]> {
  const deadline = Date.now() + PATIENCE;
  for (let look = 0; ; look++) {
    const rows = await select();
    const name = await laggingName(service, rows);
    if (name === undefined) return rows;
    if (Date.now() > deadline) {
      throw new UserError(
        `The deployment has not checked the new version of ${name} yet. Try again after the next sweep, or run "userdata-drift doctor".`,
      );
    }
    if (look === 0) console.error(`Waiting for the deployment to check the new version of ${name}.`);
    await delay(2 * SECOND);
  }
}
