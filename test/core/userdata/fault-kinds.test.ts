// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the samples are shell and Terraform
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { diff } from '../../../core/userdata/diff.ts';
import { lint } from '../../../core/userdata/lint.ts';
import { config, mime, part, read } from './samples.ts';

// Other ways to make each kind of mistake in test/fixtures/reports, and what only looks like one. Model-labelled.
const bash = (body) => `#!/bin/bash\n${body}\n`;
const powershell = (body) => `<powershell>\n${body}\n</powershell>\n`;
const runcmd = (item) => config(`runcmd:\n  - ${item}`);
const HEAD = 'apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n';
const node = (text) => mime([part('application/node.eks.aws', text)]);
const METADATA = 'http://169.254.169.254/latest';

const LATE_UNIT = 'After=network.target cloud-final.service';

const FAULTS = {
  'unclosed-heredoc': [
    bash("cat <<'EOT' > /a\nx\nEOF\nls"),
    bash('cat <<EOF > /a\nx\nls\ncat <<EOF > /b\ny\nEOF'),
    runcmd('|\n    cat <<EOF > /a\n      x\n      EOF\n    ls'),
  ],
  'shell-syntax': [
    bash("echo don't\nls"),
    bash('a=1\nif [ $a = 1]; then ls; fi'),
    bash('NAME = web'),
    bash('region = eu-west-1'),
    bash('export NAME = web'),
    bash('NAME=a\n$NAME=web'),
    bash('docker run -d \\\n  # the port\n  -p 80:80 nginx'),
    bash('if [ -f /a && -f /b ]; then ls; fi'),
    bash('systemctl\u00a0start shop'),
    bash('echo ("a" > /b'),
    bash('yum install -y a \\ \n  b'),
    bash('aws s3 cp a b \u2013recursive'),
    bash('aws s3 cp s3://<bucket-name>/a /b'),
  ],
  'double-dollar': [
    bash("awk '{print $$1}' /a"),
    bash('for f in a; do echo $$f; done'),
    bash('echo $$1'),
    powershell('echo "$$env:PATH"'),
  ],
  'unrendered-template': [
    bash("/etc/eks/bootstrap.sh '${cluster_name}'"),
    bash("cat > /etc/ecs/ecs.config <<'EOF'\nECS_CLUSTER=${cluster_name}\nEOF"),
    bash('echo ${cluster-name}'),
    bash('echo $${A}\necho $${B}'),
    powershell("Initialize-ECSAgent -Cluster '${cluster_name}'"),
    config('packages:\n  - ${name}'),
    node(`${HEAD}spec:\n  cluster:\n    name: \${cluster_name}`),
    '[settings.kubernetes]\ncluster-name = "${cluster_name}"\n',
    bash('export DB_HOST=undefined'),
    bash("echo 'ECS_CLUSTER=${ClusterName}' > /a"),
    bash('mount -t efs undefined:/ /mnt'),
    bash('aws s3 cp s3://{bucket.bucket_name}/a .'),
    bash('echo "ID=Promise { <pending> }" > /a'),
    powershell('Rename-Computer -NewName "{{ hostname }}"'),
    config('write_files:\n  - path: /a.env\n    content: |\n      DB_HOST=${db_host}'),
    config('write_files:\n  - path: /a\n    content: ${settings}'),
    config('users:\n  - name: a\n    ssh_authorized_keys:\n      - ${ssh_key}'),
    bash('aws s3 cp s3://None/a .'),
    bash('aws s3 cp s3://!Ref Bucket/a .'),
  ],
  'invalid-yaml': [config('users:\n  - default\n  - name:\u00a0shop')],
  'wrong-format': [
    bash('import os\nprint(1)'),
    bash('$ErrorActionPreference = "Stop"'),
    bash('timezone: UTC'),
    bash('@echo off'),
    bash('[settings]\nmotd = "a"'),
  ],
  imdsv1: [
    bash(`CURL="curl -s"\n$CURL ${METADATA}/meta-data/a`),
    bash(`get() { curl -s "${METADATA}/$1"; }\nget meta-data/a`),
    powershell(`$id = curl ${METADATA}/meta-data/a`),
    `#!/usr/bin/env python3\nimport requests\nrequests.get("${METADATA}/meta-data/a")\n`,
  ],
  'no-assume-yes': [
    bash('apt-get update -y && apt-get install a'),
    powershell('choco install git'),
    powershell('Install-Module AWS.Tools.S3'),
    bash('dnf module enable nodejs:20'),
  ],
  'bare-su': [bash('sudo -iu app\nls'), bash('sudo -u app sh\nls')],
  'home-unset': [
    bash('cd $HOME\nexport HOME=/root'),
    bash('php composer.phar install'),
    bash('php composer-setup.php'),
    bash('chown $SUDO_USER /a'),
  ],
  'boot-deadlock': [
    bash('until systemctl is-active ecs; do sleep 1; done'),
    bash("until grep -q 'Cloud-init.*finished' /var/log/cloud-init-output.log; do sleep 1; done"),
    bash(`cat > /etc/systemd/system/app.service <<EOF\n${LATE_UNIT}\nEOF\nsystemctl start app`),
    config(
      `write_files:\n  - path: /etc/systemd/system/app.service\n    content: |\n      ${LATE_UNIT}\nruncmd: [systemctl enable --now app.service]`,
    ),
    bash('until cloud-init status | grep -q done; do sleep 1; done'),
    bash('systemctl is-system-running --wait'),
    bash('until curl -s localhost:51678/v1/metadata; do sleep 1; done'),
  ],
  bashism: [
    '#!/bin/sh\necho $RANDOM\n',
    config('write_files:\n  - {path: /a.sh, content: "#!/bin/sh\\n[[ -f a ]]"}\nruncmd: [/a.sh]'),
  ],
  'runcmd-list-form': [
    runcmd('[sh, "echo a > /b"]'),
    runcmd('[sed, -i, s/a/b/, /etc/a/*.conf]'),
    runcmd('[rm, -f, "*.log"]'),
    runcmd('[echo, "a >> /etc/hosts"]'),
    runcmd('[sh, -c, echo, ready]'),
    runcmd('[systemctl, "enable nginx"]'),
  ],
  'owner-before-user': [
    config('write_files: [{path: /home/ubuntu/.bashrc}]'),
    config('packages: [postgresql]\nwrite_files: [{path: /a, owner: postgres}]'),
    config('users: [default, {name: a, groups: docker}]\nwrite_files: [{path: /a, owner: "root:docker"}]'),
  ],
  'users-drops-default': [config('users: a'), config('users: [{name: a, ssh_authorized_keys: []}]')],
  'unknown-key': [
    config('disk_setup: {/dev/a: {type: gpt}}'),
    config('apt: {sources: {a: {url: b}}}'),
    node(`${HEAD}spec:\n  kubelet:\n    maxPods: 5`),
  ],
  'unknown-part': [mime([part('application/yaml', HEAD)])],
  'wrong-type': [
    config('packages:\n  - nginx jq'),
    config('write_files:\n  - path: /a\n  - content: b'),
    config('users:\n  - default\n  - name: a\n  - sudo: ALL'),
    config('write_files: [{path: /a, permissions: rwxr-xr-x}]'),
  ],
  'unset-variable': [
    bash('cat > /a.json <<EOF\n{"id": "${aws:InstanceId}"}\nEOF'),
    bash('cat > /a.sh <<EOF\nexec app "$@"\nEOF'),
    bash('source /opt/env.sh\ncat > /a <<EOF\n$remote_addr\nEOF'),
  ],
  'cfn-signal-skipped': [
    bash('set -e\ntrap "rm -f /tmp/a" EXIT\ncfn-init a\ncfn-signal -e $?'),
    bash('set -e\ncfn-init a\nif [ $? = 0 ]; then cfn-signal -e 0; else cfn-signal -e 1; fi'),
    bash('set -e\nsend() { cfn-signal -e $1; }\ncfn-init a\nsend $?'),
  ],
  'linux-on-windows': [
    powershell('service docker start'),
    powershell('curl a | bash'),
    powershell('touch /tmp/a'),
  ],
  'invalid-nodeconfig': [
    node(`${HEAD}spec:\n  cluster:\n    certificateAuthority: '-----BEGIN CERTIFICATE-----'`),
    node('kind: NodeConfig'),
    node(`${HEAD}spec:\n  kubelet:\n    flags: --a`),
  ],
  'powershell-syntax': [
    powershell("echo 'it's done'"),
    powershell('"$env:TEMP\\setup.exe" -install'),
    powershell('ls\r$dir\\a.exe'),
    powershell('$installer $arguments'),
    powershell('$item.FullName\\a.exe'),
    powershell('switch ($a) { 1 { $dir\\a.exe } }'),
  ],
  'commands-after-reboot': [
    powershell('shutdown /r /t 0\nInstall-WindowsFeature a'),
    mime([part('text/x-shellscript', bash('reboot')), part('text/x-shellscript', bash('make'))]),
  ],
};

const failures = async (content) =>
  lint(await read(content)).flatMap(({ severity, rule }) => (severity === 'note' ? [] : rule));

it.each(Object.entries(FAULTS).flatMap(([rule, samples]) => samples.map((sample) => [rule, sample])))(
  'finds %s in %j',
  async (rule, sample) => expect(await failures(sample)).toEqual([rule]),
);

it.each([
  bash("cat > /a.sh <<'EOF'\n#!/bin/sh\nname=a\nNAME=${name}\nEOF"),
  bash("envsubst '${host}' < /a\nsed 's/a/b/' /c\necho ${stage:-prod}"),
  bash('mktemp /tmp/a.$$.log; sort <a >b; [ -f a ] && ls'),
  bash('set -e\ntrap fail ERR\nmake\ncfn-signal -e 0'),
  bash('set -e\nmake || cfn-signal -e 1\ncfn-signal -e 0'),
  bash('(until cloud-init status | grep -q done; do sleep 1; done; make) &'),
  bash('vault write auth/aws/role/a token_policies=webapp\nTOKEN_ISSUER=shop'),
  bash('# password: example1'),
  config('write_files:\n  - path: /srv/app.js\n    content: |\n      console.log(`${data.id}`)'),
  bash('time (make)\nf () (ls)\n! (ls)\nif (ls); then a=(1); fi'),
  runcmd('[sh, -c, "echo $HOSTNAME > /a"]'),
  runcmd('[usermod, -p, "!", a]'),
  config('packages: [apache2]\nwrite_files: [{path: /a, owner: www-data}]'),
  powershell('$a -join ","\n$b = $a/2\n"{0}" -f 1\n$c = switch ($a) { $dir\\b { 1 } }'),
  powershell('$options = @{\n  Credential = Get-Credential\n}\nchoco install -y git'),
  config(
    'write_files:\n  - path: /etc/filebeat/filebeat.yml\n    content: |\n      a: ${path.config}/${data.host}',
  ),
  config('write_files:\n  - path: /a\n    content: |\n      ## template: jinja\n      {{ v1.region }}'),
  config(
    'write_files: [{path: /home/ubuntu/a, defer: true}]\npackages: ["@Development Tools"] # not ${var.a}',
  ),
  bash('ls # was ${var.name}\ncloud-init query -f "{{ v1.region }}"'),
  bash("node -e 'console.log(`${local.a}`)'\ncat > /a <<EOF\n%{elsewhere}\nEOF"),
  bash('{\n  tail -n +6 "$0" > /a\n  exit 0\n}\nit\'s (data'),
  bash(
    `cat > /etc/systemd/system/app.service <<EOF\n${LATE_UNIT}\nEOF\nsystemctl enable app; systemctl start db`,
  ),
  powershell('Invoke-Command { ls } $dir\\a\nNew-Thing @{ a = 1 } "name" -Force'),
  node(btoa(HEAD)),
  node(gzipSync(HEAD).toString('base64')),
])('passes %j', async (sample) => expect(await failures(sample)).toEqual([]));

it.each([
  config('write_files:\n  - {path: /a.properties, content: "port=${local.server.port}"}'),
  bash("aws cloudformation deploy --parameter-overrides 'Size={{resolve:ssm:/a}}'"),
])('only warns of an expression in %j that another program may fill in', async (sample) => {
  expect(lint(await read(sample))).toMatchObject([{ severity: 'warning', rule: 'unrendered-template' }]);
});

it.each([
  bash('cat > /usr/local/bin/fetch-secrets <<EOF\naws s3 cp s3://§/b /c\nEOF'),
  bash(`sed -i "s/'DB_PASSWORD', 'password_here'/'DB_PASSWORD', '$§'/" wp-config.php`),
  bash("sed -i 's|^AuthorizedKeysFile.*|AuthorizedKeysFile /etc/§|' /etc/ssh/sshd_config"),
  bash('SSM_KEY=shop-§-token'),
  config('write_files:\n  - path: /etc/default/secrets-agent\n    content: |\n      STAGE=§'),
  bash('ls # chpasswd <<EOF\nyum install -y §\ncat > /b <<EOF\nx\nEOF'),
  config('{hostname: a,\n password: swordfish, timezone: §}'),
  config('db: {pool: {size: 1}, password: swordfish, host: §}'),
  bash('psql "user=a password=swordfish host=§"'),
  bash('export DB_PASSWORD=swordfish db_host=§'),
  bash('./deploy.sh --env Prod2024§'),
  bash('aws sqs purge-queue --queue-url https://sqs.example.com/1/App-Queue4A7E3555-Zx8Kq2Lm9NpR§'),
  bash('DB_PASSWORD=ssm:/§/db'),
  bash('SSM_PASSWORD_KEY=/§/db/password'),
  bash('SECRET=§/db\naws ssm get-parameter --with-decryption --name "$SECRET"'),
  config(
    'write_files:\n  - path: /etc/nginx/snippets/proxy-pass.conf\n    content: |\n      proxy_buffering §',
  ),
  config('ssh_fp_console_blacklist:\n- E25451E0221B5773DEBFF178ECDACB160995AA§'),
  bash('-----BEGIN PGP PUBLIC KEY BLOCK-----\nComment: a - b\n\nmQGiBEppC7QRBADfsOkZU6KZK+§\n-----END PGP'),
  powershell('$token = if ($a) { Get-Item § }'),
])('shows the change in %j, and no secret', async (sample) => {
  const result = diff(await read(sample.replace('§', 'qa')), await read(sample.replace('§', 'ab')));
  expect(result.diff).toMatch(/^\+.*qa/m);
  expect(result.diff).not.toContain('swordfish');
  expect(result.secretsOnly).toBe(false);
});

const READABLE = node(HEAD);

it.each([
  ['no closing boundary', READABLE.replace('--cut--\n', '')],
  ['an indented closing boundary', READABLE.replace('--cut--', '  --cut--')],
  ['no blank line after the headers', READABLE.replace('1.0\n\n', '1.0\n')],
  ['an unquoted boundary of slashes', READABLE.replace('"cut"', '//').replaceAll('--cut', '--//')],
  [
    'indented base64',
    mime([part('application/node.eks.aws', `  ${btoa(HEAD)}`, 'Content-Transfer-Encoding: base64')]),
  ],
  ['a message around it', mime([part('message/rfc822', READABLE)], 'outer')],
])('tells a NodeConfig with %s from one that nodeadm reads', async (_, sample) => {
  expect(diff(await read(sample), await read(READABLE)).verdict).toBe('different');
});
