// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform templates
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WITHHELD } from '../../core/checks/sensitive.ts';
import { MINUTE, SLACK_CONFIG, startSandbox, textOf } from '../../sandbox/index.ts';
import { matrix } from './apply-estate.ts';
import { workspace } from './tofu.ts';

// No mask would take it for a secret.
const SECRET = 'marmalade';

const code = (key: string) => `
variable "word" {
  default   = "${SECRET}"
  sensitive = true
}
resource "aws_instance" "web" {
  ami           = "ami-12c6146b"
  instance_type = "t3.micro"
  user_data     = "#cloud-config\\n${key}: [ls]\\n"
  lifecycle { ignore_changes = all }
}
`;

describe.each(matrix(0))(
  'a secret that the code has dropped, with %s and provider %s',
  (program, provider) => {
    let sandbox;
    let tofu;
    let id;
    const cli = (command, ...args) =>
      sandbox.cli([command, '--terraform', '.', '--binary', program, ...args], {
        cwd: tofu.root,
        env: tofu.env,
      });

    beforeAll(async () => {
      sandbox = await startSandbox({ config: { slack: SLACK_CONFIG }, transitionMs: 0, live: true });
      tofu = workspace(sandbox, undefined, '', { program, provider });
      // Without its mark, only the value tells.
      writeFileSync(join(tofu.folder, 'main.tf'), code('${nonsensitive(var.word)}'));
      await tofu.apply({});
      writeFileSync(join(tofu.folder, 'main.tf'), code('runcmd'));
      await sandbox.sweep();
      [{ instanceId: id }] = (await sandbox.cli(['status', '--json'])).json().instances;
    });
    afterAll(() => sandbox.stop());

    test('withholds the lint of a failed boot', async () => {
      sandbox.boots.set(id, { outcome: 'failed' });
      const { stdout } = await cli('scan', '--boot', '--json');
      expect(stdout).toContain('boot-failed');
      expect(stdout).not.toContain('The lint finds');
    });

    test('stays out of Slack from the first publish on', async () => {
      expect(await cli('publish')).toMatchObject({ code: 0 });
      await sandbox.advance(10 * MINUTE);
      const alert = sandbox.slack
        .posts()
        .map(textOf)
        .find((text) => text.includes('is outdated'));
      expect(alert).toContain(WITHHELD);
      expect(alert).not.toContain(SECRET);
      expect((await cli('publish')).stdout).toContain('Nothing was published');
    });
  },
);
