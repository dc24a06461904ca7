import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { SECOND } from '../model/time.ts';
import { perScope } from './clients.ts';

const MAX_SUBJECT = 99;
const TIMEOUT = 5 * SECOND;

const sns = perScope((options) => new SNSClient(options));

/** People's subscriptions (email, SMS) get the text, and programs' get the JSON. */
export async function publishToTopic(
  topicArn: string,
  { subject, text, json }: { subject: string; text: string; json: object },
): Promise<void> {
  const [, , , region = ''] = topicArn.split(':');
  const command = new PublishCommand({
    TopicArn: topicArn,
    Subject: subject.replace(/[^ -~]/g, '?').slice(0, MAX_SUBJECT),
    MessageStructure: 'json',
    Message: JSON.stringify({ default: JSON.stringify(json), email: text, sms: subject }),
  });
  await sns({ region }).send(command, { abortSignal: AbortSignal.timeout(TIMEOUT) });
}
