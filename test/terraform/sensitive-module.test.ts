import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HeadObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { MINUTE, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';
import { oldTerraform } from './install.ts';
import { workspace } from './tofu.ts';

const sb = useSandbox({ transitionMs: 0, config: { slack: SLACK_CONFIG } });

// No mask would take it for a secret.
const SECRET = 'marmalade';

const configuration = (prefix: string) => `
variable "word" { sensitive = true }
resource "terraform_data" "late" { input = "known after apply" }

module "marked" {
  source    = "../"
  name      = "${prefix}/marked"
  address   = "aws_instance.web"
  user_data = "#!/bin/sh\\necho \${var.word}\\n"
}
module "late" {
  source    = "../"
  name      = "${prefix}/late"
  user_data = "#!/bin/sh\\necho \${terraform_data.late.output} \${var.word}\\n"
}
module "flagged" {
  source    = "../"
  name      = "${prefix}/flagged"
  user_data = "#!/bin/sh\\n"
  sensitive = true
}
module "plain" {
  source    = "../"
  name      = "${prefix}/plain"
  user_data = "#!/bin/sh\\necho \${terraform_data.late.output}\\n"
}
`;

test.each([
  ['tofu', 'tofu'],
  ['terraform', 'terraform'],
  ['terraform-1.5', oldTerraform()],
])('%s: the module keeps sensitive user data out of Slack', async (prefix, program) => {
  const tofu = workspace(sb, 'infra/terraform', 'examples', { program });
  writeFileSync(join(tofu.folder, 'main.tf'), configuration(prefix));
  await tofu.run(['get']);
  await tofu.run(['workspace', 'new', 'blue']);
  await tofu.apply({ word: SECRET });

  const labelOf = async (name: string) => {
    const head = new HeadObjectCommand({ Bucket: sb.deployment.bucket, Key: `desired/${prefix}/${name}` });
    return (await sb.client(S3Client).send(head)).Metadata?.sensitive;
  };
  const labels = await Promise.all(['marked', 'late', 'flagged', 'plain'].map(labelOf));
  expect(labels).toEqual(['true', 'true', 'true', undefined]);

  await sb.sweep();
  const tags = { 'userdata-drift:desired': `${prefix}/marked` };
  const id = await sb.ec2.launch({ userData: `#!/bin/sh\necho old-${SECRET}\n`, tags });
  await sb.advance(3 * MINUTE);
  const message = sb.slack
    .posts()
    .map(textOf)
    .find((text) => text.includes(id));
  expect(message).toContain('Terraform marks this user data sensitive');
  expect(message).toContain('TF_WORKSPACE=blue terraform apply -replace=aws_instance.web');
  expect(message).not.toContain(SECRET);
});
