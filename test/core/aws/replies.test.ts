import { once } from 'node:events';
import { createServer } from 'node:http';
import { delay, range } from 'es-toolkit';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { readFinishedCommand } from '../../../core/aws/run-command.ts';
import { readObject } from '../../../core/desired/object.ts';
import { saveContent } from '../../../core/store/contents.ts';
import { sharePayload } from '../../../core/store/payloads.ts';

// The real services give these replies and the sandbox does not, so a small server gives them to the real SDK.
let answer;
const server = createServer(async (request, response) => {
  await request.toArray();
  const [, region] = /Credential=\w+\/\d+\/([\w-]+)\//.exec(request.headers.authorization);
  const { status = 200, headers = {}, body = '' } = await answer({ region, path: request.url });
  response.writeHead(status, headers).end(body);
});

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('AWS_ENDPOINT_URL', `http://127.0.0.1:${server.address().port}`);
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'dummy');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'dummy');
  vi.stubEnv('AWS_PROFILE', undefined);
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
});

afterAll(() => {
  vi.unstubAllEnvs();
  server.close();
});

const deployment = { region: 'eu-west-1', bucket: 'ours' };
const s3Error = (status, code, headers = {}) => ({
  status,
  headers,
  body: `<Error><Code>${code}</Code></Error>`,
});

it('reads buckets in other Regions side by side, and goes on signing for its own', async () => {
  const regions = { ours: 'eu-west-1', east: 'us-east-1', south: 'ap-southeast-2' };
  answer = async ({ region, path }) => {
    const [, bucket] = path.split('/');
    if (region !== regions[bucket])
      return s3Error(301, 'PermanentRedirect', { 'x-amz-bucket-region': regions[bucket] });
    await delay(20);
    return { body: bucket };
  };
  const buckets = range(5).flatMap(() => Object.keys(regions));
  const versions = await Promise.all(
    buckets.map((bucket) => readObject({ region: 'eu-west-1' }, { bucket, key: 'web' })),
  );
  expect(versions.map(({ bytes }) => Buffer.from(bytes).toString())).toEqual(buckets);

  const job = { approvalId: 'a', target: { instanceId: 'i-1' } };
  const url = new URL(await sharePayload(deployment, job, Buffer.from('x'), 60_000));
  expect(url.searchParams.get('X-Amz-Credential')).toContain('/eu-west-1/s3/');
});

it('gives up on a bucket that redirects from every Region', async () => {
  answer = ({ region }) =>
    s3Error(301, 'PermanentRedirect', {
      'x-amz-bucket-region': region === 'us-east-1' ? 'us-west-2' : 'us-east-1',
    });
  await expect(readObject({ region: 'eu-west-1' }, { bucket: 'moving', key: 'web' })).rejects.toMatchObject({
    name: 'PermanentRedirect',
  });
});

it('saves content that another function is saving at the same moment', async () => {
  const replies = [s3Error(409, 'ConditionalRequestConflict'), s3Error(412, 'PreconditionFailed')];
  answer = () => replies.shift();
  await saveContent(deployment, Buffer.from('#!/bin/sh\n'));
  expect(replies).toEqual([]);
});

it.each(['InvocationDoesNotExist', 'InvalidPluginName'])(
  'takes %s to mean that a command has no result yet',
  async (code) => {
    answer = () => ({ status: 400, body: JSON.stringify({ __type: code }) });
    const instance = { region: 'eu-west-1', instanceId: 'i-0123456789abcdef0' };
    await expect(readFinishedCommand(instance, 'command', 'linux')).resolves.toBeUndefined();
  },
);
