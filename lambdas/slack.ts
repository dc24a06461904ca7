import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import middy from '@middy/core';
import type { LambdaFunctionURLEvent, LambdaFunctionURLResult } from 'aws-lambda';
import { receive } from '../core/channels/slack/receive.ts';
import { currentSecret } from '../core/channels/slack/secret.ts';
import { currentService, homeScope, logger } from './support/runtime.ts';

async function handleRequest(event: LambdaFunctionURLEvent): Promise<LambdaFunctionURLResult> {
  if (event.requestContext.http.method !== 'POST') return { statusCode: 405, headers: { allow: 'POST' } };
  // Side by side, because a cold start has to fit in Slack's three seconds too.
  const [service, { signingSecret }] = await Promise.all([currentService(), currentSecret(homeScope())]);
  const body = Buffer.from(event.body ?? '', event.isBase64Encoded ? 'base64' : 'utf8');
  return { statusCode: await receive(service, { headers: event.headers, body }, signingSecret) };
}

export const handler = middy(handleRequest).use(injectLambdaContext(logger));
