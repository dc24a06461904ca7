import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { nodeGroupProblems } from '../../../core/terraform/node-groups.ts';
import { lint } from '../../../core/userdata/lint.ts';
import { RULE_NAMES } from '../../../core/userdata/rules/names.ts';
import { read } from './samples.ts';

const ENTRIES = [
  ...readFileSync('docs/lint.md', 'utf8').matchAll(
    /^### `(.+)`\n\n(\w+)\.[\s\S]*?^```diff\n([\s\S]*?)\n```/gm,
  ),
].map(([, rule, severity, example]) => ({ rule, severity: severity.toLowerCase(), example }));

/** One side of an entry's diff: the lines with the other sign are left out. */
function side(example, otherSign) {
  const lines = example.split('\n').filter((line) => !line.startsWith(otherSign));
  const text = `${lines.map((line) => line.slice(1)).join('\n')}\n`;
  return read(text.startsWith('$ ') ? execSync(text.slice(2), { stdio: 'pipe' }) : text);
}

const resource = (type) => ({ address: `${type}.a`, type, change: { actions: ['create'], after: {} } });
const problems = (rule, data) =>
  rule === 'node-group-format'
    ? nodeGroupProblems(resource('aws_launch_template'), [resource('aws_eks_node_group')], data)
    : lint(data);

it('has one entry for each rule', () => {
  expect(ENTRIES.map(({ rule }) => rule).sort()).toEqual([...RULE_NAMES].sort());
});

it.each(ENTRIES)(
  '$rule finds its bad example, and the good one is quiet',
  async ({ rule, severity, example }) => {
    expect(problems(rule, await side(example, '+'))).toContainEqual(
      expect.objectContaining({ rule, severity }),
    );
    expect(problems(rule, await side(example, '-'))).toEqual([]);
  },
);
