import { describe, expect, it } from 'vitest';
import { isOpen, nextOpening } from '../../../core/approvals/rules/window.ts';
import { remedyConfigProblems, remedyFields } from '../../../core/model/config/remedies.ts';

const rule = { name: 'web', sources: ['web'], tags: {}, instanceProfiles: ['web'], remedy: 'run' };
const parse = (...rules: object[]) =>
  remedyFields.autoRemediate.parse(rules.map((each) => ({ ...rule, ...each })));
const windowOf = (window: object) => parse({ window })[0]?.window ?? expect.unreachable();
const next = (window: object, time: string) =>
  new Date(nextOpening(windowOf(window), Date.parse(time))).toISOString();

describe('a maintenance window', () => {
  it.each([
    ['2026-01-03T21:59:00Z', false],
    ['2026-01-03T22:00:00Z', true],
    ['2026-01-04T01:59:00Z', true],
    ['2026-01-04T02:00:00Z', false],
    ['2026-01-04T22:30:00Z', false],
    ['2026-01-03T01:00:00Z', false],
  ])('that opens on Saturday night, at %s, is open: %s', (time, open) => {
    expect(isOpen(windowOf({ days: ['sat'], from: '22:00', to: '02:00' }), Date.parse(time))).toBe(open);
  });

  it('runs from Sunday night into Monday', () => {
    expect(
      isOpen(windowOf({ days: ['Sun'], from: '23:00', to: '01:00' }), Date.parse('2026-01-05T00:30Z')),
    ).toBe(true);
  });

  it('follows daylight saving in its time zone', () => {
    const window = { from: '04:00', to: '05:00', timeZone: 'Europe/Berlin' };
    expect(next(window, '2026-03-28T00:00:00Z')).toBe('2026-03-28T03:00:00.000Z');
    expect(next(window, '2026-03-29T00:00:00Z')).toBe('2026-03-29T02:00:00.000Z');
  });

  it('waits a week when the clocks skip it', () => {
    const window = { days: ['Sun'], from: '02:00', to: '02:30', timeZone: 'Europe/Berlin' };
    expect(next(window, '2026-03-23T00:00:00Z')).toBe('2026-04-05T00:00:00.000Z');
  });
});

describe('the config of rules', () => {
  it.each([
    [{ window: { from: 150, to: '03:00' } }, 'in quotes'],
    [{ window: { from: '02:00', to: '02:00' } }, 'leave the window out'],
    [{ window: { from: '02:00', to: '03:00', timeZone: 'Berlin' } }, 'IANA'],
    [{ statuses: ['failed'] }, 'needs a person'],
  ])('refuses %j', (change, hint) => {
    expect(() => parse(change)).toThrow(hint);
  });

  it('refuses rules that could never act, or that history could not tell apart', () => {
    expect(
      remedyConfigProblems({ mode: 'detect', autoRemediate: parse({}, {}) }).map(({ path }) => path),
    ).toEqual([['autoRemediate'], ['autoRemediate', 1, 'name']]);
  });

  it('refuses a rule for images whose remedy cannot change one', () => {
    const problemsWith = (remedy: string) =>
      remedyConfigProblems({
        mode: 'remediate',
        autoRemediate: parse({ remedy, statuses: ['outdated', 'image-outdated'] }),
      });
    expect(problemsWith('restart')).toEqual([
      { path: ['autoRemediate', 0, 'statuses'], message: expect.stringContaining('remedy: refresh') },
    ]);
    expect(problemsWith('refresh')).toEqual([]);
  });
});
