import { groupBy, uniq } from 'es-toolkit';
import { offersFor } from '../../core/approvals/offers.ts';
import type { Shown, Weighing } from '../../core/approvals/weigh.ts';
import { shownOf, weigh } from '../../core/approvals/weigh.ts';
import { COSTS, LABELS } from '../../core/approvals/words.ts';
import {
  type Account,
  accountKey,
  accountOf,
  accountsAmong,
  describeAccount,
} from '../../core/model/accounts.ts';
import { UserError } from '../../core/model/errors.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import { type Approval, REMEDIES, type Remedy, remedySchema } from '../../core/model/remedy.ts';
import type { Row } from '../../core/model/row.ts';
import { isDrift } from '../../core/model/status.ts';
import { DEFINITIONS } from '../../core/remedies/definitions.ts';
import { generalObstacle } from '../../core/remedies/fit.ts';
import { inRolloutOrder, targetsOf } from '../../core/remedies/targets.ts';
import { alarmsFor } from '../../core/rollout/alarms.ts';
import { describeWaves } from '../../core/rollout/waves.ts';
import { isHub, type Service } from '../../core/store/service.ts';
import { colour, printable } from '../support/terminal.ts';

/** All that a person should know before approving. It is also the JSON of `--dry-run`. */
export interface ApprovalPlan {
  remedy: Remedy;
  cost: string;
  warnings: string[];
  rollout: string[];
  /** On a hub: the accounts that it changes. */
  accounts?: Pick<Account, 'id' | 'name'>[] | undefined;
  /** In the order of the rollout. */
  instances: { instanceId: string; account: string; region: string; steps: string[] }[];
  skipped: { instanceId: string; why: string }[];
}

const IDS_SHOWN = 20;

export function parseRemedy(typed: string): Remedy {
  const remedy = remedySchema.safeParse(typed.trim().toLowerCase()).data;
  if (!remedy) throw new UserError(`"${typed}" is not a remedy. Use ${REMEDIES.join(', ')}.`);
  return remedy;
}

/** Undefined when no row needs a remedy. Throws when some do, and none is allowed. */
export async function recommendedRemedy(service: Service, rows: Row[]): Promise<Remedy | undefined> {
  const { offers, missing, advice } = await offersFor(service, rows);
  const best = offers.find(({ recommended }) => recommended);
  if (best) return best.remedy;
  if (offers.length > 0) {
    const choices = offers.map(({ remedy }) => remedy).join(', ');
    throw new UserError(
      `This version has failed before, so no remedy is recommended. To go ahead all the same, pass --remedy with one of: ${choices}.`,
    );
  }
  const reasons = missing.map(({ remedy, why }) => `${remedy}: ${why}`);
  const unknown = rows
    .filter(({ assessment }) => assessment.status === 'unknown')
    .map((row) => generalObstacle(row));
  const lines = reasons.length > 0 ? [...reasons, ...advice] : uniq(unknown);
  if (lines.length === 0) return undefined;
  throw new UserError(['No remedy can be applied.', ...lines].join('\n  '));
}

/** Selected instances that the remedy has nothing to do for, but that must not pass for fixed. */
function bystanders(remedy: Remedy, rows: Row[], { covered }: Weighing): Weighing['refused'] {
  return rows.flatMap((row) => {
    const { status } = row.assessment;
    if (row.ended || DEFINITIONS[remedy].helps(row)) return [];
    if (status === 'unknown') return [{ row, why: generalObstacle(row) ?? '' }];
    const why = `It is ${status}, which ${remedy} is not for. Approve it by itself.`;
    return isDrift(status) && covered.length > 0 ? [{ row, why }] : [];
  });
}

export async function draftPlan(
  service: Service,
  remedy: Remedy,
  rows: Row[],
  { canaryPassed }: Pick<Approval, 'canaryPassed'> = {},
): Promise<{ plan: ApprovalPlan; covered: Row[]; shown: Shown }> {
  const weighing = await weigh(service, remedy, rows);
  const shown = shownOf(weighing);
  const stepsOf = new Map(weighing.covered.map(({ row, steps }) => [row, steps]));
  const covered = inRolloutOrder([...stepsOf.keys()], shown.failedIn);
  const total = targetsOf(service.config, remedy, covered).length;
  const alarms = alarmsFor(service, uniq(covered.map(({ instance }) => accountKey(instance))));
  const plan = {
    remedy,
    cost: COSTS[remedy],
    warnings: [...shown.warnings],
    rollout: describeWaves({ ...service.config.rollout, alarms }, { action: remedy, total, canaryPassed }),
    accounts: isHub(service)
      ? accountsAmong(
          service.accounts,
          covered.map(({ instance }) => instance),
        )
      : undefined,
    instances: covered.map((row) => {
      const { instanceId, region } = row.instance;
      return {
        instanceId,
        account: accountOf(service.accounts, row.instance).id,
        region,
        steps: stepsOf.get(row) ?? [],
      };
    }),
    skipped: [...weighing.refused, ...bystanders(remedy, rows, weighing)].map(({ row, why }) => ({
      instanceId: row.instance.instanceId,
      why,
    })),
  };
  return { plan, covered, shown };
}

function listIds(entries: { instanceId: string }[]): string {
  return firstFew(
    entries.map(({ instanceId }) => instanceId),
    IDS_SHOWN,
  );
}

export function skippedLines({ skipped }: Pick<ApprovalPlan, 'skipped'>): string[] {
  return Object.entries(groupBy(skipped, ({ why }) => why)).map(([why, all]) => `${listIds(all)}: ${why}`);
}

function printSection(title: string, lines: string[]): void {
  if (lines.length === 0) return;
  console.log(`\n${colour.bold(title)}`);
  for (const line of lines) console.log(`  ${printable(line)}`);
}

export function printPlan(plan: ApprovalPlan): void {
  console.log(colour.bold(`${LABELS[plan.remedy]}: ${counted(plan.instances.length, 'instance')}`));
  console.log(plan.cost);
  for (const alike of Object.values(groupBy(plan.instances, ({ steps }) => steps.join('\n')))) {
    const steps = alike[0]?.steps ?? [];
    printSection(
      `On ${listIds(alike)}`,
      steps.map((step, index) => `${index + 1}. ${step.replace(/\.?$/, '.')}`),
    );
  }
  printSection('Accounts', plan.accounts?.map(describeAccount) ?? []);
  printSection('Rollout', plan.rollout);
  printSection('Warnings', plan.warnings);
  printSection('Left out', skippedLines(plan));
  console.log();
}
