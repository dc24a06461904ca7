import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { lint, RERUN_RULES } from '../../../core/userdata/lint.ts';
import { base64Part, type Content, config, mime, part, read, SCRIPT } from './samples.ts';

const found = async (content: Content) =>
  lint(await read(content)).map(({ severity, rule, line }) => `${severity} ${rule} ${line}`);

const jinja = (body: string) => `## template: jinja\n${config(body)}`;
const EXPRESSION = `\${var.name}`;

it.each<[string, Content]>([
  ['error empty 1', ' \n'],
  ['error missing-header 1', 'echo a'],
  ['error bad-header 1', '# cloud-config\na: 1'],
  ['error header-not-first 2', `# note\n${SCRIPT}`],
  ['error leading-blank 1', `\n${SCRIPT}`],
  ['error bom 1', `\ufeff${SCRIPT}`],
  ['error not-utf8 3', Buffer.from(`${SCRIPT}\xe9`, 'latin1')],
  ['error invalid-yaml 3', config('a: 1\nb:\t2')],
  ['error invalid-yaml 2', config('a: "open\nb: "x"')],
  ['error invalid-command 4', config('runcmd:\n  - a\n  - echo key: value')],
  ['error mime-non-ascii 9', mime([part('text/plain', `${SCRIPT}echo é`)])],
  ['note mime-non-ascii 9', mime([part('text/plain', `${SCRIPT}# 起動`)])],
  ['error unclosed-tag 1', '<powershell>\na'],
  ['error unrendered-template 3', `${SCRIPT}echo \${var.name}`],
  ['error unrendered-template 3', `${SCRIPT}echo {{ v1.region }}`],
  ['warning embedded-secret 3', `${SCRIPT}DB_PASSWORD=hunter2`],
  [
    'warning embedded-secret 2',
    config(`write_files: [{path: /a, encoding: b64, content: ${btoa('TOKEN=hunter2')}}]`),
  ],
  ['note runcmd-hides-failures 3', config('runcmd:\n  - make\n  - make install')],
  ['note cloud-init-clean 3', `${SCRIPT}sudo cloud-init clean --logs`],
  ['note scripts-user-always 3', config('cloud_final_modules:\n  - [scripts-user, always]')],
  ['note eval-fetched 3', `${SCRIPT}eval "$(curl -s https://a.invalid)"`],
  ['note eval-fetched 3', `${SCRIPT}curl -s https://a.invalid | sudo bash`],
  ['note eval-fetched 4', `${SCRIPT}X=$(aws ssm get-parameter --name a)\neval "$X"`],
  ['note rerun-format 3', `${SCRIPT}cd / && /sbin/mkfs.xfs /dev/xvdf`],
  ['note rerun-format 2', config('bootcmd: [[mkfs, /dev/xvdf]]')],
  ['note rerun-reboot 5', config('runcmd:\n  - |\n    set -e\n    reboot')],
  ['note rerun-reboot 2', '<powershell>\nRestart-Computer -Force\n</powershell>'],
  ['note rerun-append 3', `${SCRIPT}echo "a b" >> /etc/fstab`],
  ['note rerun-append 3', `${SCRIPT}echo a | tee -a /etc/hosts`],
  ['note rerun-delete 3', `${SCRIPT}rm -rf /var/lib/mysql/*`],
  ['note eval-fetched 3', `${SCRIPT}SITE="a" /bin/bash -c "$(curl -fsSL https://a.invalid)"`],
  ['note eval-fetched 3', `${SCRIPT}curl https://a.invalid | tr -d x | TOKEN=$T sh -s - server`],
  ['note eval-fetched 4', `${SCRIPT}curl -o /tmp/env https://a.invalid\neval "$(cat /tmp/env)"`],
  ['note rerun-format 3', `${SCRIPT}if [ -b /dev/xvdf ]; then mkfs.ext4 /dev/xvdf; fi`],
  ['note rerun-format 3', `${SCRIPT}prepare() { timeout 60 mkfs.xfs /dev/xvdf; }`],
  ['note rerun-reboot 3', `${SCRIPT}(sleep 5; reboot) &`],
  ['note rerun-append 3', `${SCRIPT}echo a >> /etc/login.defs`],
  ['note rerun-append 3', `${SCRIPT}(crontab -l; echo "@daily a") | crontab -`],
  ['note cloud-init-clean 3', `${SCRIPT}rm -f /var/lib/cloud/instance/sem/config_scripts_user`],
  ['warning unrendered-template 3', `${SCRIPT}docker run app:{{ version }}`],
  ['warning unrendered-template 3', `${SCRIPT}echo \${Database.Endpoint.Address}`],
  ['warning unrendered-template 3', `${SCRIPT}/etc/eks/bootstrap.sh \${cluster_name}`],
  ['warning unrendered-template 2', config('hostname: "{{ hostname }}"')],
  ['note eval-fetched 3', '<powershell>\n$code = irm https://a.invalid\ncd C:; iex $code\n</powershell>'],
  ['note rerun-reboot 2', '<powershell>\nRename-Computer -NewName a -Restart\n</powershell>'],
  ['note runcmd-hides-failures 2', config('runcmd: ["make; make install"]')],
  ['warning overwritten 2', config('packages: [a]\npackages: [b]')],
  ['warning misspelt-key 2', config('write-files: []')],
  ['error bad-header 1', '#!/usr/bin/env bash -e\nls'],
  ['error bad-header 1', '#!bash\nls'],
  ['error bad-header 1', '#!/bin/bash\\nls\\n'],
  ['warning decimal-mode 2', config('write_files: [{path: /a, permissions: 644}]')],
  ['warning decimal-mode 2', config('write_files: [{path: /a, permissions: 777}]')],
  ['warning decimal-mode 2', config('write_files: [{path: /a, permissions: 400}]')],
  ['note runcmd-hides-failures 3', config('runcmd:\n  - [bash, -c, "set -e; make"]\n  - make install')],
  ['note runcmd-hides-failures 4', config('runcmd:\n  - (set -e; echo a)\n  - make\n  - make install')],
  ['note rerun-format 4', config('bootcmd:\n  - [sh, -c, "[ -f /a ] && exit 0; touch /a"]\n  - mkfs /dev/a')],
  ['note rerun-format 2', config('runcmd: [[bash, -eu, -o, pipefail, -c, "cd /; mkfs /dev/a"]]')],
  ['warning unrendered-template 4', `${SCRIPT}cat > app.conf <<'E'\nname = ${EXPRESSION}\nE`],
  ['error unrendered-template 4', `${SCRIPT}cat > main.tf <<E\nname = "${EXPRESSION}"\nE`],
  ['error unrendered-template 6', `${SCRIPT}cat > main.tf <<'E'\na = 1\nE\necho "${EXPRESSION}"`],
  ['error unrendered-template 3', `${SCRIPT}echo 'a' "${EXPRESSION}" > main.tf`],
  ['error unrendered-template 2', config(`write_files: [{path: /a.conf, content: "${EXPRESSION}"}]`)],
  ['error invalid-yaml 4', jinja('hostname: {{ v1.region }}\nb:\t2')],
  ['error invalid-command 4', jinja('runcmd:\n  - echo region: {{ v1.region }}')],
  ['warning invalid-yaml 4', jinja('{% if v1.region %}\nb:\t2\n{% endif %}')],
  ['warning misspelt-key 5', jinja('{# two\nlines #}\nwrite-files: []')],
  ['note rerun-format 4', jinja('runcmd:\n  - mkfs {{ ds.meta_data.disk }}')],
  [
    'note rerun-reboot 8',
    jinja('{% if a %}\nruncmd: [a]\n{% elif b %}\nruncmd: [b]\n{% else %}\nruncmd: [reboot]\n{% endif %}'),
  ],
])('reports %s', async (problem, content) => {
  expect(await found(content)).toEqual([problem]);
});

it.each([
  `${SCRIPT}echo "\${HOME} \${PORT:-80}"; docker ps --format '{{.Names}}'`,
  `${SCRIPT}# reboot\necho "mkfs; reboot >> a"\ncat > a <<E\nreboot\nE`,
  `${SCRIPT}blkid /dev/a || mkfs /dev/a\nif ! grep -q a b; then\n  echo a >> b\nfi`,
  `${SCRIPT}date >> /var/log/boot.log\necho a > b\necho c >> b`,
  `${SCRIPT}PASSWORD=$(aws ssm get-parameter --name a)\nmysql -p"$PASSWORD"\neval "$(ssh-agent)"`,
  `${SCRIPT}[ -e /var/lib/restarted ] || { touch /var/lib/restarted; reboot; }`,
  `${SCRIPT}if [ -b /dev/a ] && ! blkid /dev/a; then mkfs /dev/a; fi`,
  `${SCRIPT}[ -f /var/lib/done ] && exit 0\nmkfs /dev/a\ntouch /var/lib/done`,
  `${SCRIPT}for name in a b; do echo "\${name}"; done; sed -i 's/{{ port }}/80/' a`,
  `${SCRIPT}curl https://a.invalid | python3 -m json.tool`,
  '#! /usr/bin/env -S bash -e\nls',
  config('power_state: {mode: reboot, condition: test -f /run/reboot-required}'),
  config('runcmd:\n  - set -eu\n  - make\n  - make install'),
  `## template: jinja\n${config('hostname: {{ v1.region }}')}`,
  config('write_files: [{path: /a, permissions: 420}, {path: /b, permissions: 0670}]'),
  config('runcmd:\n  - set -e\n  - [bash, -c, "make; make test"]\n  - make install'),
  config('runcmd:\n  - [bash, -c, "set -e; make; make install"]'),
  config('runcmd:\n  - [sh, -c, "[ -f /a ] && exit 0; mkfs /dev/a; touch /a"]'),
  `${SCRIPT}cat > /srv/main.tf <<'E'\nname = "${EXPRESSION}"\nE`,
  `${SCRIPT}cat > "$FILE" <<-\\E\n\tresource "a" "b" {\n\t  name = "${EXPRESSION}"\n\t}\n\tE`,
  `${SCRIPT}cat > a.yml <<"E"\nAWSTemplateFormatVersion: 2010-09-09\na: !Sub \${AWS::Region}\nE`,
  `${SCRIPT}cat > a.j2 <<'E'\nNAME={{ name }}\nE`,
  `${SCRIPT}echo 'name = "${EXPRESSION}"' > main.tf`,
  config(`runcmd:\n  - |\n    cat > main.tf <<'E'\n    name = "${EXPRESSION}"\n    E`),
  config(`write_files:\n  - path: /srv/main.tf\n    content: |\n      a = 1\n      b = "${EXPRESSION}"`),
  `<powershell>\n@'\nname = "${EXPRESSION}"\n'@ | Set-Content C:\\main.tf\n</powershell>`,
  jinja('runcmd: {{ commands }}\n{{ more }}\npackages: [{{ a }}, b]'),
  jinja('packages:\n{% for name in names %}\n  - {{ name }}\n{% endfor %}'),
  jinja('{% if a %}\npackages: [a]\n{% endif %}\n{% if not a %}\npackages: [b]\n{% endif %}'),
  jinja(
    '{% macro a() %}\nnot: yaml: at all\n{% endmacro %}\n{% set b = 1 %}\nruncmd:\n  - echo {% raw %}{{ name }}{% endraw %}',
  ),
  jinja('a: &a [*a]'),
  `${SCRIPT}for disk in a b; do [ ! -e /mnt/$disk/ready ] && mkfs /dev/$disk; done`,
])('is quiet on %j', async (content) => expect(await found(content)).toEqual([]));

it('applies the 16 KB limit to the stored bytes, unless told not to', async () => {
  const large = SCRIPT.padEnd(16_385, '#');
  expect(await found(large)).toEqual(['error too-large undefined']);
  expect(await found(large.slice(0, -1))).toEqual([]);
  expect(await found(gzipSync(large))).toEqual([]);
  expect(lint(await read(large), { sizeLimit: false })).toEqual([]);
});

it('names an encoded part, and counts lines within it', async () => {
  const [problem] = lint(await read(mime([base64Part('text/plain', `${SCRIPT}reboot`)])));
  expect(problem).toMatchObject({ part: 'part-001', line: 3 });
  expect(RERUN_RULES).toContain(problem.rule);
});

it.each<[Content, string[]]>([
  ['Install-WindowsFeature Web-Server\n', []],
  ['$a = "open\n', ['powershell-syntax']],
  [Buffer.from('#!/bin/sh\necho caf\xe9\n', 'latin1'), []],
  ['#!/bin/sh\r\nif true; then\r\n', ['shell-syntax']],
  ['dnf install -y nginx\n', ['missing-header']],
])("reads %j as a thin bootstrap's loader does", async (content, rules) => {
  expect(lint(await read(content), { script: true }).map(({ rule }) => rule)).toEqual(rules);
});
