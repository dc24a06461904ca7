import { jsonReply, type Reply } from '../support/http.ts';
import type { Call, Exchange, Layer } from './call.ts';
import { errorReply } from './replies.ts';
import type { TableRequest } from './table-access.ts';

const PLAIN_WRITES = ['PutItem', 'UpdateItem', 'DeleteItem'];

const isTransaction = ({ action }: Call) => action === 'TransactWriteItems';

/** The items that a write touches, in the order of its parts. None for any other call. */
function itemsOf(call: Call): string[] {
  const { TransactItems = [] } = call.params as { TransactItems?: Record<string, TableRequest>[] };
  const parts: TableRequest[] = PLAIN_WRITES.includes(call.action)
    ? [call.params]
    : TransactItems.flatMap(Object.values);
  return parts.map(({ TableName, Key, Item }) => {
    const { pk, sk } = Key ?? Item ?? {};
    return JSON.stringify([call.region, TableName, pk?.S, sk?.S]);
  });
}

/** DynamoDB's answer to a write that collided with another. A transaction learns which of its items did. */
export function conflictReply(exchange: Exchange, isContested = (_item: string) => true): Reply {
  const Message = 'Transaction is ongoing for the item';
  if (!isTransaction(exchange.call))
    return errorReply(exchange, 400, 'TransactionConflictException', Message);
  const CancellationReasons = itemsOf(exchange.call).map((item) =>
    isContested(item) ? { Code: 'TransactionConflict', Message } : { Code: 'None' },
  );
  const codes = CancellationReasons.map(({ Code }) => Code).join(', ');
  const error = {
    __type: 'com.amazonaws.dynamodb.v20120810#TransactionCanceledException',
    Message: `Transaction cancelled, please refer cancellation reasons for specific reasons [${codes}]`,
    CancellationReasons,
  };
  return jsonReply(error, 400);
}

/**
 * Refuses a write to an item that an unanswered write also touches, if either is a transaction.
 * moto alone would run them one after the other.
 */
export function tableConflicts(): Layer {
  const unanswered = new Map<Call, string[]>();
  return async (exchange, next) => {
    const { call } = exchange;
    const items = itemsOf(call);
    if (items.length === 0) return next();
    const rivals = [...unanswered].filter(([other]) => isTransaction(other) || isTransaction(call));
    const isContested = (item: string) => rivals.some(([, held]) => held.includes(item));
    if (items.some(isContested)) return conflictReply(exchange, isContested);
    unanswered.set(call, items);
    return next().finally(() => unanswered.delete(call));
  };
}
