import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { expect, test } from 'vitest';
import { commandParameters, readOutcome } from '../../../../core/remedies/run/payload/protocol.ts';
import { documentContent } from '../../../../infra/document/content.ts';

const command = {
  url: 'https://b.example/k',
  sha256: 'a'.repeat(64),
  approvalId: 'a-1',
  timeoutSeconds: 600,
};

test('the document accepts a URL presigned with a long session token', async () => {
  const credentials = { accessKeyId: 'ASIA', secretAccessKey: 'test', sessionToken: 'Ab+/='.repeat(400) };
  const client = new S3Client({ region: 'ap-northeast-1', credentials });
  const url = await getSignedUrl(client, new GetObjectCommand({ Bucket: 'b-1', Key: 'runs/a-1/i-0abc' }));
  expect(commandParameters({ ...command, url }).url).toEqual([url]);
});

test.each(["'", '"', '`', '$', '\\', ' ', '\n', ';', '{{', '’'])('no parameter admits %j', (character) => {
  for (const [name, value] of Object.entries(command)) {
    expect(() => commandParameters({ ...command, [name]: `${value}${character}` })).toThrow(name);
  }
});

test.each(['', '..', '.lock', '-rf', 'a/b', 'a'.repeat(129)])('%j is no approval id', (approvalId) => {
  expect(() => commandParameters({ ...command, approvalId })).toThrow('approvalId');
});

test('the document fits SSM’s limit, and each of its placeholders is a parameter', () => {
  const document = documentContent();
  const placeholders = JSON.stringify(document).match(/\{\{.*?\}\}/g);
  expect(new Set(placeholders)).toEqual(new Set(Object.keys(command).map((name) => `{{ ${name} }}`)));
  expect(Object.keys(document.parameters)).toEqual(Object.keys(command));
  expect(JSON.stringify(document).length).toBeLessThan(64 * 1024);
});

test.each([
  [undefined, { kind: 'unknown' }],
  ['Step execution skipped due to unsatisfied preconditions', { kind: 'unknown' }],
  ['userdata-drift: not-started constructor\n', { kind: 'unknown' }],
  ['a profile’s banner\r\nuserdata-drift: succeeded\r\n', { kind: 'succeeded' }],
  ['userdata-drift: failed exit=-1073741819 step=2\r\n', { kind: 'failed', exitCode: -1073741819, step: 2 }],
])('reads %j', (stdout, outcome) => {
  expect(readOutcome(stdout)).toEqual(outcome);
});
