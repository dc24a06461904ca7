import { XMLBuilder } from 'fast-xml-parser';
import { jsonReply, type Reply } from '../support/http.ts';
import type { Exchange } from './call.ts';

const builder = new XMLBuilder();

const xmlReply = (document: object, status = 200): Reply => ({
  status,
  headers: { 'content-type': 'text/xml' },
  body: builder.build(document),
});

/** A successful answer from a service that speaks the Query protocol. */
export const queryReply = ({ call }: Exchange, result: object) =>
  xmlReply({ [`${call.action}Response`]: { [`${call.action}Result`]: result } });

/** A successful answer from EC2, whose Query protocol has no `Result` element. */
export const ec2Reply = ({ call }: Exchange, result: object) =>
  xmlReply({ [`${call.action}Response`]: result });

/** An error in the protocol of the service that was called. */
export function errorReply(
  { call, request }: Exchange,
  status: number,
  code: string,
  message: string,
): Reply {
  if (request.headers['x-amz-target'] || call.service === 'lambda') {
    return jsonReply({ __type: code, message }, status, { 'x-amzn-errortype': code });
  }
  const error = { Error: { Code: code, Message: message } };
  if (call.service === 's3') return xmlReply(error, status);
  return xmlReply(
    call.service === 'ec2' ? { Response: { Errors: error } } : { ErrorResponse: error },
    status,
  );
}

export function deniedReply(exchange: Exchange, message: string) {
  if (exchange.call.service === 'ec2') return errorReply(exchange, 403, 'UnauthorizedOperation', message);
  if (exchange.request.headers['x-amz-target'])
    return errorReply(exchange, 400, 'AccessDeniedException', message);
  return errorReply(
    exchange,
    403,
    exchange.call.service === 'lambda' ? 'AccessDeniedException' : 'AccessDenied',
    message,
  );
}

const THROTTLES: Record<string, [status: number, code: string]> = {
  ec2: [503, 'RequestLimitExceeded'],
  s3: [503, 'SlowDown'],
  lambda: [429, 'TooManyRequestsException'],
  autoscaling: [400, 'Throttling'],
};

export function throttledReply(exchange: Exchange) {
  const [status, code] = THROTTLES[exchange.call.service] ?? [400, 'ThrottlingException'];
  return errorReply(exchange, status, code, 'Rate exceeded');
}

/** The text of each XML element of this name in a reply. */
export const xmlValues = ({ body }: Reply, element: string) =>
  [...String(body).matchAll(new RegExp(`<${element}>([^<]*)<`, 'g'))].map(([, text]) => text ?? '');

export function errorCode(reply: Reply) {
  if (reply.status < 400) return undefined;
  return xmlValues(reply, 'Code')[0] ?? String(reply.body).match(/"__type": ?"(?:[^"]*#)?([^"]+)"/)?.[1];
}
