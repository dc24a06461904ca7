// What a run has created, kept in Parameter Store so that `--cleanup` finds it from any machine.
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import {
  DeleteParameterCommand,
  PutParameterCommand,
  paginateGetParametersByPath,
} from '@aws-sdk/client-ssm';
import { attempt, union } from 'es-toolkit';
import * as z from 'zod';
import { isDenied } from '../../core/aws/failures.ts';
import { ssm } from '../../core/aws/ssm.ts';
import { shortDigest } from '../../core/model/delivery.ts';
import { INSTANCE_ID } from '../../core/model/instance.ts';
import { APPROVAL_ID } from '../../core/model/remedy.ts';
import { REGION, type Scope } from '../../core/model/scope.ts';
import { MINUTE } from '../../core/model/time.ts';
import { warn } from '../support/connect.ts';
import { RUN_ID } from './names.ts';
import { unless } from './resources/shared.ts';

export const RECORDS_PATH = '/userdata-drift-selftest';

const HEARTBEAT = 2 * MINUTE;
/** A run on another machine that has not saved its record for this long is taken for dead. */
const SILENCE = 10 * MINUTE;

/** In the order in which they can be removed. */
export const RESOURCES = ['group', 'instance', 'template', 'security-group', 'role', 'script'] as const;
export type Resource = (typeof RESOURCES)[number];

const recordSchema = z.object({
  id: z.string().regex(RUN_ID),
  /** Where its instances are. The record itself is in the home Region. */
  region: z.string().regex(REGION),
  /** Each is listed before it is created, so it may not exist. */
  resources: z.array(z.enum(RESOURCES)),
  lastCreatedAt: z.number().optional(),
  instanceId: z.string().regex(INSTANCE_ID).optional(),
  /** Every member that its group has been seen to have. */
  members: z.array(z.string().regex(INSTANCE_ID)),
  approvals: z.array(z.string().regex(APPROVAL_ID)),
  /** Absent once the run has ended. */
  process: z.object({ machine: z.string(), pid: z.int().positive(), seenAt: z.number() }).optional(),
});
export type RunRecord = z.infer<typeof recordSchema>;

/** Containers can share a host's name, but a process id means something only in its own namespace. */
const thisMachine = (): string =>
  shortDigest([hostname(), attempt(() => readlinkSync('/proc/self/ns/pid'))[1]]);

export function isUnderWay({ process: owner }: RunRecord): boolean {
  if (!owner) return false;
  if (owner.machine !== thisMachine()) return Date.now() - owner.seenAt < SILENCE;
  // Signal 0 only asks whether the process exists.
  const [error] = attempt<unknown, NodeJS.ErrnoException>(() => process.kill(owner.pid, 0));
  return owner.pid !== process.pid && error?.code !== 'ESRCH';
}

export async function listRecords(home: Scope): Promise<RunRecord[]> {
  const records: RunRecord[] = [];
  const pages = paginateGetParametersByPath({ client: ssm(home) }, { Path: RECORDS_PATH });
  for await (const { Parameters = [] } of pages) {
    for (const { Name, Value = '' } of Parameters) {
      const [, record] = attempt(() => recordSchema.parse(JSON.parse(Value)));
      if (record && Name === `${RECORDS_PATH}/${record.id}`) records.push(record);
      else warn(`${Name} is not a record that this version of selftest can read, so it is left alone.`);
    }
  }
  return records;
}

export const newRecord = (id: string, { region }: Scope): RunRecord => ({
  id,
  region,
  resources: [],
  members: [],
  approvals: [],
});

/** Takes a record over for this process. Nothing is written until something is added to it. */
export function keepRecord(home: Scope, initial: RunRecord) {
  const record = { ...initial };
  const Name = `${RECORDS_PATH}/${record.id}`;
  const isStored = () => record.resources.length > 0 || record.process !== undefined;

  async function write(changes: Partial<RunRecord>): Promise<void> {
    const Value = JSON.stringify({ ...record, ...changes });
    await ssm(home).send(new PutParameterCommand({ Name, Value, Type: 'String', Overwrite: true }));
    Object.assign(record, changes);
  }
  const save = (changes: Partial<RunRecord>) =>
    write({ ...changes, process: { machine: thisMachine(), pid: process.pid, seenAt: Date.now() } });

  return {
    record: record as Readonly<RunRecord>,
    save,
    /** Records a resource, and only then makes the first call that creates it. */
    async create<Result>(resource: Resource, call: () => Promise<Result>): Promise<Result> {
      const { resources } = record;
      await save({ resources: union(resources, [resource]), lastCreatedAt: Date.now() });
      return call().catch(async (error: unknown) => {
        // Whoever may not create it may not delete it either, and would be told for ever that it is left over.
        if (isDenied(error)) await save({ resources });
        throw error;
      });
    },
    async addMembers(ids: string[]) {
      const members = union(record.members, ids);
      if (members.length > record.members.length) await save({ members });
    },
    /** A missed beat must not end the run: the next one makes up for it. */
    async beat() {
      if (record.process && Date.now() - record.process.seenAt > HEARTBEAT) await save({}).catch(() => {});
    },
    /** Leaves the record for `--cleanup`, which need not wait for this process to fall silent. */
    release: () => write({ process: undefined }),
    async remove() {
      if (!isStored()) return;
      await ssm(home)
        .send(new DeleteParameterCommand({ Name }))
        .catch(unless(/^ParameterNotFound$/));
    },
  };
}

export type RecordKeeper = ReturnType<typeof keepRecord>;
