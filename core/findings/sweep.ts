import { randomUUID } from 'node:crypto';
import { chunk, mapValues, sumBy } from 'es-toolkit';
import pMap from 'p-map';
import * as z from 'zod';
import { enqueue } from '../aws/queue.ts';
import { writeSchema } from '../model/actor.ts';
import { findingsOf } from '../model/row.ts';
import type { Scope } from '../model/scope.ts';
import { scopeFromKey, scopeKey, scopeOf, scopeSchema } from '../model/scope.ts';
import { listRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { isWatched } from '../store/service.ts';
import {
  expectPages,
  finishPage,
  readSweepState,
  recordAddedScopes,
  recordSweepEnd,
  recordSweepStart,
  type SweepState,
} from '../store/sweeps.ts';
import { checkInstances } from './check.ts';
import { instancesPerPage } from './pacing.ts';
import { type Survey, type Sweep, surveyScope } from './survey.ts';

/** Only an instance's newest CloudTrail writes go in a page, which must fit in a queue message. */
const WRITES_PER_INSTANCE = 8;
const SCOPES_AT_ONCE = 2;

/** A queue message with one batch of a sweep's instances to check. */
const pageSchema = scopeSchema.extend({
  kind: z.literal('page'),
  sweep: z.object({ id: z.string(), first: z.boolean() }),
  number: z.number(),
  /** Every Region was listed, so the last page completes the sweep. */
  whole: z.boolean(),
  /** The keys of the added scopes whose first sweep this is. */
  added: z.array(z.string()).default([]),
  instanceIds: z.array(z.string()),
  fresh: z.array(z.string()),
  writes: z.record(z.string(), z.array(writeSchema)),
});
type Page = z.infer<typeof pageSchema>;

export const sweepMessageSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('start') }),
  pageSchema,
]);

export interface SweepProgress {
  completed: boolean;
  openFindings?: number;
}

type PageContent = Pick<Page, keyof Scope | 'instanceIds' | 'fresh' | 'writes'>;

function pagesOf({ scope, suspects, fresh, writes }: Survey, size: number): PageContent[] {
  return chunk(suspects, size).map((instanceIds) => ({
    ...scopeOf(scope),
    instanceIds,
    fresh: instanceIds.filter((id) => fresh.has(id)),
    writes: Object.fromEntries(
      instanceIds
        .filter((id) => writes.has(id))
        .map((id) => [id, writes.get(id)?.slice(-WRITES_PER_INSTANCE) ?? []]),
    ),
  }));
}

/** Records a sweep's end. One that missed a Region does not count as completed, so the CloudWatch alarm goes off. */
async function finish({ table, deployment }: Service, whole: boolean, added: string[]): Promise<boolean> {
  if (added.length > 0) {
    const { addedScopes } = await readSweepState(table);
    const completed = mapValues(addedScopes, (first, key) =>
      added.includes(key) ? { completedAt: Date.now(), ...first } : first,
    );
    await recordAddedScopes(table, completed);
  }
  await recordSweepEnd(table, Date.now(), whole);
  await enqueue(deployment, 'wake', { kind: 'sweep' });
  return whole;
}

/** Closes the findings of a Region that has been taken out of the config. */
async function leaveScope(service: Service, scope: Scope): Promise<void> {
  const rows = await listRows(service.table, [scope]);
  await checkInstances(
    service,
    scope,
    rows.filter((row) => !row.ended || findingsOf(row).length > 0).map(({ instance }) => instance.instanceId),
  );
}

/** Records the scopes that are new in the config. Returns the keys of all whose first sweep has yet to end. */
async function noteAddedScopes(
  { table, scopes }: Service,
  state: SweepState,
  sweep: Sweep,
): Promise<string[]> {
  if (sweep.first) return [];
  const keys = scopes.map(scopeKey);
  const fresh = keys
    .filter((key) => !(key in state.trails))
    .map((key) => [key, { startedAt: sweep.startedAt }]);
  const addedScopes: SweepState['addedScopes'] = { ...state.addedScopes, ...Object.fromEntries(fresh) };
  if (fresh.length > 0) await recordAddedScopes(table, addedScopes);
  return keys.filter((key) => addedScopes[key] && addedScopes[key].completedAt === undefined);
}

async function startSweep(service: Service): Promise<SweepProgress> {
  const { table, deployment, scopes, log } = service;
  const state = await readSweepState(table);
  const sweep: Sweep = {
    id: randomUUID(),
    first: state.firstCompletedAt === undefined,
    startedAt: Date.now(),
    previousStart: state.lastStartedAt,
  };
  const awaitingFirst = await noteAddedScopes(service, state, sweep);
  const surveys = await pMap(
    scopes,
    (scope) => surveyScope(service, sweep, scope, state.trails[scopeKey(scope)]),
    {
      concurrency: SCOPES_AT_ONCE,
    },
  );
  for (const { scope, problem, trail } of surveys) {
    if (problem) log.error('A Region could not be swept', { ...scope, problem });
    if (trail.problem && trail.problem !== state.trails[scopeKey(scope)]?.problem) {
      log.warn('Changes may go unattributed', { ...scope, problem: trail.problem });
    }
  }
  for (const scope of Object.keys(state.trails).map(scopeFromKey))
    if (!isWatched(service, scope)) await leaveScope(service, scope);

  const whole = surveys.every(({ problem }) => problem === undefined);
  // A scope that could not be listed at all has its first sweep still ahead.
  const added = surveys
    .filter(({ problem, suspects }) => problem === undefined || suspects.length > 0)
    .map(({ scope }) => scopeKey(scope))
    .filter((key) => awaitingFirst.includes(key));
  const pages = surveys
    .flatMap((survey) => pagesOf(survey, instancesPerPage(service.config)))
    .map((page, number): Page => ({ kind: 'page', sweep, number, whole, added, ...page }));
  if (pages.length > 0)
    await expectPages(
      table,
      sweep.id,
      pages.map(({ number }) => number),
      sweep.startedAt,
    );
  for (const page of pages) await enqueue(deployment, 'sweep', page);
  // Only now are CloudTrail's records safe in the queue, so only now may the next sweep skip them.
  await recordSweepStart(
    table,
    sweep.startedAt,
    Object.fromEntries(surveys.map(({ scope, trail }) => [scopeKey(scope), trail])),
  );

  log.info('Sweep started', { sweepId: sweep.id, toCheck: sumBy(pages, (page) => page.instanceIds.length) });
  const completed = pages.length === 0 && (await finish(service, whole, added));
  return { completed, openFindings: sumBy(surveys, (survey) => survey.openFindings) };
}

async function sweepPage(service: Service, page: Page): Promise<SweepProgress> {
  const { instanceIds, fresh, writes, sweep } = page;
  const first = sweep.first || page.added.includes(scopeKey(page));
  await checkInstances(service, page, instanceIds, { fresh, writes, sweep: { ...sweep, first } });
  return {
    completed:
      (await finishPage(service.table, sweep.id, page.number)) &&
      (await finish(service, page.whole, page.added)),
  };
}

export function advanceSweep(
  service: Service,
  message: z.infer<typeof sweepMessageSchema>,
): Promise<SweepProgress> {
  return message.kind === 'start' ? startSweep(service) : sweepPage(service, message);
}
