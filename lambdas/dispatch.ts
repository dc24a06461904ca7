import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import { MetricUnit } from '@aws-lambda-powertools/metrics';
import middy from '@middy/core';
import type { Context, DynamoDBStreamEvent, SQSEvent } from 'aws-lambda';
import * as z from 'zod';
import { followChanges } from '../core/dispatch/dispatch.ts';
import { startInvocation } from '../core/dispatch/invocation.ts';
import { followWake, type Measure } from '../core/dispatch/wake.ts';
import { metrics } from './support/metrics.ts';
import { batchHandler } from './support/queue-handler.ts';
import { currentService, logger } from './support/runtime.ts';

const text = z.object({ S: z.string() }).transform(({ S }) => S);
const keySchema = z.object({ pk: text, sk: text });

const measure: Measure = (name, value) => metrics.singleMetric().addMetric(name, MetricUnit.Count, value);

const onWake = batchHandler((service, bodies) => {
  const invocation = startInvocation(service);
  return bodies.map((body) => followWake(invocation, body, measure));
});

const onChange = middy(async ({ Records }: DynamoDBStreamEvent) => {
  const written = Records.filter(({ eventName }) => eventName !== 'REMOVE');
  const keys = written.map(({ dynamodb }) => keySchema.parse(dynamodb?.Keys));
  await followChanges(startInvocation(await currentService()), keys);
}).use(injectLambdaContext(logger));

const isFromQueue = (event: SQSEvent | DynamoDBStreamEvent): event is SQSEvent =>
  event.Records[0]?.eventSource === 'aws:sqs';

export const handler = (event: SQSEvent | DynamoDBStreamEvent, context: Context): Promise<unknown> =>
  isFromQueue(event) ? onWake(event, context) : onChange(event, context);
