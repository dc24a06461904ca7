// What a failure leaves for whoever looks into it.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { camelCase, kebabCase, omit, sortBy } from 'es-toolkit';
import { SECOND } from '../../sandbox/index.ts';
import type { Recording } from './recording.ts';
import type { Approval, Breach, History, Machine } from './truth.ts';

const FAILURES_FOLDER = join(import.meta.dirname, 'failures');

function storyOf({ id, states, writes, attempts, saves }: Machine) {
  const by = (byProduct: boolean) => (byProduct ? ' by the product' : '');
  const statuses = saves.map(({ at, row: { assessment, ended } }) => ({
    at,
    text: `is recorded as ${ended?.as ?? assessment.status}${assessment.accepted ? ', accepted' : ''}: ${assessment.reason}`,
  }));
  const boots = saves.map(({ at, facts: { boot } }) => ({
    at,
    text: boot && `has its boot recorded as ${boot.verdict?.outcome}${boot.overdue ? ', overdue' : ''}`,
  }));
  return [
    ...boots.filter(({ text }, index) => text && text !== boots[index - 1]?.text),
    ...states.map(({ at, state, byProduct }) => ({ at, text: `is ${state}${by(byProduct)}` })),
    ...writes.map(({ at, content, byProduct }) => ({
      at,
      text: `is given ${content.name} (${content.hash.slice(0, 6)})${by(byProduct)}`,
    })),
    ...attempts.map(({ at, approvalId, sent }) => ({
      at,
      text: `is sent ${sent.length} command for ${approvalId}`,
    })),
    ...saves.flatMap(({ at, decision }) => (decision ? { at, text: `has its ${decision} recorded` } : [])),
    ...statuses.filter(({ text }, index) => text !== statuses[index - 1]?.text),
  ].map(({ at, text }) => ({ at, text: `    ${id} ${text}` }));
}

function lifeOf({ id, manifest, byRule, at, announcedAt, endedAt, calledOff }: Approval) {
  return [
    {
      at,
      text: `is approved by ${byRule ? 'a rule' : 'people'}: ${manifest.action} of ${manifest.targets.length}`,
    },
    { at: byRule ? announcedAt : Infinity, text: 'is announced in Slack' },
    { at: calledOff?.at ?? Infinity, text: `is ${calledOff?.as}` },
    { at: endedAt, text: 'has ended' },
  ].flatMap((event) => (event.at < Infinity ? { at: event.at, text: `    ${id} ${event.text}` } : []));
}

export const describeBreach = ({ promise, what }: Breach) => `Promise ${promise} is broken: ${what}.`;

/** The seed, the broken promises, and the steps with all that followed from them. */
export function describeFailure(history: History, breaches: Breach[], weather: History['log']): string {
  const { plan, log, machines, approvals, refreshes, sources } = history;
  const events = [
    ...log,
    ...weather,
    ...machines.flatMap(storyOf),
    ...approvals.flatMap(lifeOf),
    ...refreshes.map(({ at }) => ({ at, text: '    a refresh starts' })),
  ];
  const start = sources.main[0]?.at ?? 0;
  const lines = sortBy(events, ['at']).map(
    ({ at, text }) => `${((at - start) / SECOND).toFixed(1).padStart(9)} s  ${text}`,
  );
  const fleet = JSON.stringify(omit(plan, ['seed', 'steps', 'belated', 'unannounced']));
  const heading = `Seed ${plan.seed} ${fleet}. Replay: CHAOS_SEED=${plan.seed} npm run test:chaos -- histories`;
  return [heading, ...breaches.map(describeBreach), ...lines].join('\n');
}

/** Writes each part of the recording to a file of its own, in a new folder, and returns the folder. */
export function saveEvidence(recording: Recording, failures: string[]): string {
  mkdirSync(FAILURES_FOLDER, { recursive: true });
  const folder = mkdtempSync(join(FAILURES_FOLDER, `seed-${recording.seed}-`));
  writeFileSync(join(folder, 'failures.txt'), failures.join('\n\n'));
  for (const [name, part] of Object.entries(recording)) {
    // One entry to a line, for grep.
    const json = Array.isArray(part)
      ? `[\n${part.map((entry) => JSON.stringify(entry)).join(',\n')}\n]`
      : JSON.stringify(part);
    writeFileSync(join(folder, `${kebabCase(name)}.json`), json);
  }
  return folder;
}

/** The recording that `saveEvidence` wrote. */
export function readEvidence(folder: string): Recording {
  const parts = readdirSync(folder)
    .filter((file) => file.endsWith('.json'))
    .map((file) => [
      camelCase(basename(file, '.json')),
      JSON.parse(readFileSync(join(folder, file), 'utf8')),
    ]);
  return Object.fromEntries(parts);
}
