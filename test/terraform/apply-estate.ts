import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspace } from './tofu.ts';

/** The estate's addresses whose user data changes with `var.release`. The only other is `aws_instance.steady`. */
export const FOLLOW_THE_RELEASE = [
  'aws_autoscaling_group.queue',
  'aws_instance.abroad',
  'aws_instance.database',
  'aws_instance.json[0]',
  'aws_instance.overridden',
  'aws_instance.templated',
  'aws_instance.web["a"]',
  'aws_instance.web["b \\"c\\""]',
  'aws_spot_instance_request.batch',
  'module.downloaded.aws_instance.this',
  'module.worker["x"].aws_instance.counted[0]',
  'module.worker["x"].aws_instance.counted[1]',
  'module.worker["x"].aws_instance.gzipped',
];

/** The estate's sensitive values, and the one that tests change `var.word` to. */
export const SECRETS = /correct-horse|battery-staple|zq7/;

/**
 * Pairs of program and AWS provider. A file takes one of the two halves, each of which has both programs and both
 * providers. TEST_MATRIX=full gives every file all four pairs.
 */
export function matrix(half: 0 | 1): string[][] {
  const halves = [
    ['tofu 6', 'terraform 5'],
    ['terraform 6', 'tofu 5'],
  ];
  const pairs = process.env.TEST_MATRIX === 'full' ? halves.flat() : halves[half];
  return pairs.map((pair) => pair.split(' '));
}

/** Applies release 1 of the estate in the workspace `prod`. The estate is a Git repository, as is its downloaded module. */
export async function applyEstate(account, program: string, provider: string) {
  const tofu = workspace(account, 'test/terraform/estate', 'envs/prod', { program, provider });
  const downloaded = join(tofu.root, 'downloaded');
  const commit = 'git -c user.name=test -c user.email=test@example.com commit -qm module';
  execFileSync('sh', ['-c', `git init -q && git add . && ${commit} && git init -q ..`], { cwd: downloaded });
  const main = join(tofu.folder, 'main.tf');
  writeFileSync(main, readFileSync(main, 'utf8').replace('DOWNLOADED', downloaded));
  await tofu.run(['get']);
  await tofu.run(['workspace', 'new', 'prod']);
  await tofu.apply({ release: '1' });
  return tofu;
}
