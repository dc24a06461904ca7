// Mistakes that an editor does not show are named, since the line alone would look right.
import { expect, it } from 'vitest';
import { decode } from '../../../core/userdata/decode.ts';
import { lint } from '../../../core/userdata/lint.ts';

const problemsOf = async (text: string) => lint(await decode(Buffer.from(text)));

it.each([
  ['after a key', '#cloud-config\npackage_update:\u00a0true\npackages: [jq]\n', 'invalid-yaml', 2],
  ['before an item', '#cloud-config\npackages:\n\u00a0\u00a0- jq\n', 'invalid-yaml', 3],
  ['before a key', '#cloud-config\nntp:\n\u00a0 enabled: true\n', 'invalid-yaml', 3],
  ['after a dash', '#cloud-config\r\nruncmd:\r\n  -\u00a0echo hi\r\n', 'invalid-yaml', 3],
  ['after a later dash', '#cloud-config\nruncmd:\n  - date\n  -\u00a0echo hi\n', 'invalid-yaml', 4],
  ['in TOML', '[settings.kubernetes]\nmax-pods =\u00a0110\n', 'invalid-toml', 2],
])('names a no-break space %s', async (_, text, rule, line) => {
  expect(await problemsOf(text)).toContainEqual(
    expect.objectContaining({ rule, line, message: expect.stringContaining('no-break space') }),
  );
});

it.each([
  '#cloud-config\nwrite_files:\n  - path: /etc/motd\n    content: |\n      \u00a0Bonjour\n      -\u00a0un\n',
  '#cloud-config\nhostname: "a\u00a0b" c\n',
  '[settings]\nmotd = "a\u00a0b" c\n',
])('does not blame a no-break space that is part of a value: %j', async (text) => {
  expect(JSON.stringify(await problemsOf(text))).not.toContain('no-break');
});

it('names the carriage returns that make a script one line', async () => {
  expect(await problemsOf('#!/bin/bash\recho ready\r')).toMatchObject([
    { rule: 'bad-header', message: expect.stringContaining('carriage return') },
  ]);
});

it('names the doubled carriage return of a script that was converted to CRLF twice', async () => {
  expect(await problemsOf('#!/bin/bash\r\nset -e\r\r\necho ready\r\n')).toMatchObject([
    { rule: 'mixed-line-endings', line: 2, message: expect.stringContaining('two carriage returns') },
  ]);
});
