import { UserError } from '../../core/model/errors.ts';
import type { HistoryEntry } from '../../core/model/history.ts';
import { isoTime } from '../../core/model/time.ts';
import { readHistory } from '../../core/store/history.ts';
import { type AwsOptions, openService } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { parseInstanceIds } from '../support/selection.ts';
import { oneLine, printTable } from '../support/table.ts';
import { printJson } from '../support/terminal.ts';
import { parseSince } from '../support/times.ts';

/** One instance's history is short enough to show whole. */
const FLEET_DEFAULT = '7d';

/** What an entry's actor did. A bare "By" would credit them with whatever the summary mentions last. */
const ROLES: Record<HistoryEntry['type'], string> = {
  seen: 'By',
  stored: 'Written by',
  write: 'Written by',
  desired: 'Published by',
  tags: 'Tagged by',
  status: 'The user data was written by',
  decision: 'Decided by',
  remedy: 'The remedy was approved by',
  ended: 'By',
};

export async function history(
  instanceIds: string[],
  options: AwsOptions & { since?: string; json?: boolean },
): Promise<ExitCode> {
  const ids = parseInstanceIds(instanceIds);
  const period = options.since ?? (ids.length === 0 ? FLEET_DEFAULT : undefined);
  const since = period === undefined ? 0 : parseSince(period, Date.now());
  const { table } = await openService(options);
  const lists = await Promise.all(
    (ids.length > 0 ? ids : [undefined]).map((id) => readHistory(table, since, id)),
  );
  const entries = lists
    .flat()
    .sort((a, b) => a.at - b.at)
    .map((entry) => ({ ...entry, at: isoTime(entry.at) }));

  const unknown = period === undefined ? ids.filter((_, index) => lists[index]?.length === 0) : [];
  if (unknown.length > 0) throw new UserError(`Nothing is recorded of ${unknown.join(', ')}. Check the id.`);

  if (options.json) printJson({ entries });
  else if (entries.length === 0) console.log(`Nothing since ${isoTime(since)}.`);
  else {
    printTable(
      ['TIME', 'INSTANCE', 'WHAT'],
      entries.map(({ at, instanceId, type, summary, actor, commandId }) => [
        at.replace(/\.\d+/, ''),
        instanceId,
        oneLine(
          [summary, actor && `${ROLES[type]} ${actor}.`, commandId && `Command ${commandId}.`]
            .filter(Boolean)
            .join(' '),
        ),
      ]),
    );
  }
  return EXIT.ok;
}
