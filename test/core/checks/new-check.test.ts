import { afterAll, beforeAll, expect, it } from 'vitest';
import * as z from 'zod';
import { exitCodeOf, reportOf } from '../../../cli/support/report.ts';
import { factsOf } from '../../../core/checks/check.ts';
import { CHECKS, topicOf } from '../../../core/checks/index.ts';
import { reconcile } from '../../../core/findings/reconcile.ts';
import { hasFinding, reportedVerdicts, withFinding } from '../../../core/findings/verdicts.ts';
import { configSchema } from '../../../core/model/config.ts';
import { findingsOf } from '../../../core/model/row.ts';

const facts = factsOf('disk', z.object({ mount: z.string() }));
const disk = {
  name: 'disk',
  topics: {
    'disk-full': {
      icon: '💾',
      headline: (count) => `${count} disks are full`,
      pastHeadline: (count) => `${count} disks were full`,
      consequence: 'Writes fail.',
      gravity: 25,
      alerts: 'at-once',
    },
  },
  gather: async (knowledge) => knowledge,
  judge(knowledge) {
    const full = facts.read(knowledge);
    return full && { status: 'disk-full', reason: `${full.mount} is full.`, cause: { reason: full.mount } };
  },
};
beforeAll(() => void CHECKS.push(disk));
afterAll(() => void CHECKS.pop());

const hash = 'a'.repeat(64);
const inSync = {
  version: 1,
  instance: { region: 'us-east-1', instanceId: 'i-00000001', state: 'running', tags: {} },
  knowledge: {
    stored: { hash, timing: 'once' },
    changes: [],
    writes: [],
    userData: { watches: [], matches: {}, desired: { source: 'web', kind: 'published', version: '1', hash } },
  },
  findings: {},
};
const occasion = { config: configSchema.parse({}), now: 1000, freshRead: true };
const seeing = (row, full) =>
  reconcile({ ...row, knowledge: facts.write(row.knowledge, full) }, row, occasion);

it("gives a check that is only in the list an alert, words and an exit code, and leaves format 1's fields alone", () => {
  const row = seeing(inSync, { mount: '/var' });
  const [finding] = findingsOf(row);
  expect([row.assessment.status, row.findings.drift]).toEqual(['in-sync', undefined]);
  expect(finding.alert).toBeDefined();
  expect(topicOf(finding.cause).headline(2)).toBe('2 disks are full');
  expect(hasFinding(row, reportedVerdicts(row)[0].fingerprint)).toBe(true);
  expect(reportOf(row).findings).toMatchObject([{ check: 'disk', status: 'disk-full', quiet: null }]);
  expect(exitCodeOf([reportOf(row)])).toBe(1);
  expect(findingsOf(seeing(row, undefined))).toEqual([]);
});

it('keeps its finding accepted until the cause changes', () => {
  const open = seeing(inSync, { mount: '/var' });
  const accepted = withFinding(open, reportedVerdicts(open)[0], { alert: undefined, quiet: 'accepted' });
  expect(findingsOf(seeing(accepted, { mount: '/var' }))[0].quiet).toBe('accepted');
  expect(findingsOf(seeing(accepted, { mount: '/home' }))[0].alert).toBeDefined();
});
