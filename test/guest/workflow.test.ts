import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { tool } from './tools.ts';

const [, WORKFLOW] = /```yaml\n(name: [\s\S]*?)```/.exec(readFileSync('docs/lint.md', 'utf8'));
const { on, permissions, jobs } = parse(WORKFLOW);
const commandsOf = ({ steps }) => steps.flatMap(({ run }) => run ?? []);

function actionlint(input) {
  const args = ['-no-color', `-shellcheck=${tool('shellcheck', 'shellcheck')}`, '-'];
  return spawnSync(tool('actionlint', 'actionlint'), args, { input, encoding: 'utf8' });
}

test('actionlint passes the workflow in the docs, and refuses a damaged one', () => {
  expect(actionlint(WORKFLOW)).toMatchObject({ status: 0, stdout: '' });
  expect(actionlint(WORKFLOW.replace('github.ref', 'github.branch')).stdout).toContain(
    '"branch" is not defined',
  );
});

test('the CLI has each flag that the workflow passes', () => {
  const calls = Object.values(jobs)
    .flatMap(commandsOf)
    .flatMap((line) => /userdata-drift (.*)/.exec(line)?.[1] ?? []);
  expect(calls).toHaveLength(3);
  for (const [command, ...args] of calls.map((call) => call.split(' '))) {
    const help = execFileSync(process.execPath, ['dist/cli/main.js', command, '--help'], {
      encoding: 'utf8',
    });
    for (const flag of args.filter((word) => word.startsWith('--'))) expect(help).toContain(`  ${flag} `);
  }
});

test('it gives a fork no credentials, and publishes only after an apply on main', () => {
  expect(on).toEqual({ pull_request: null, push: { branches: ['main'] } });
  expect(permissions).toEqual({ contents: 'read' });
  expect(Object.keys(jobs).filter((name) => jobs[name].permissions)).toEqual(['plan', 'apply']);
  expect(jobs.plan.if).toContain('head.repo.full_name == github.repository');
  expect(jobs.apply.if).toContain("github.ref == 'refs/heads/main'");
  expect(commandsOf(jobs.apply).slice(-2)).toEqual([
    expect.stringContaining(' apply '),
    expect.stringContaining(' publish '),
  ]);
  expect(WORKFLOW.match(/userdata-drift publish/g)).toHaveLength(1);
});
