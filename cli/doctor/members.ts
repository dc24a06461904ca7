// A hub's members. The caller cannot assume their roles, so all of this is read from the table.

import { groupBy, partition } from 'es-toolkit';
import { type Account, describeAccount } from '../../core/model/accounts.ts';
import { entriesSelectingNothing } from '../../core/model/membership.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import { readDirectory } from '../../core/store/directory.ts';
import { listScopeStates } from '../../core/store/scope-states.ts';
import { isWatched, type Service } from '../../core/store/service.ts';
import { readSweepState } from '../../core/store/sweeps.ts';
import { HUB_ROLES } from '../../infra/members/hub.ts';
import { memberProblems, modesOf } from './member-problems.ts';
import { type Diagnosis, failed, ok, warning } from './result.ts';

export async function checkUnits(service: Service): Promise<Diagnosis> {
  const { table, config } = service;
  const { accounts, problem } = await readDirectory(table);
  const { units = [], listRole } = config.organization ?? {};
  if (problem) {
    const rights = listRole
      ? `Check that ${listRole} trusts ${HUB_ROLES.reader}, and may list units and their accounts.`
      : 'Unless the hub is the management account or a delegated administrator, set organization.listRole.';
    return failed(
      `${problem}, so no account joins or leaves.`,
      `${rights} Check the IDs in organization.units.`,
    );
  }
  const empty = units.filter((unit) => !accounts.some((account) => account.units?.includes(unit)));
  if (empty.length > 0) {
    return warning(
      `No account has been found in ${firstFew(empty)}.`,
      'Just after a deployment, wait for a sweep. Otherwise check organization.units.',
    );
  }
  const idle = entriesSelectingNothing(service.deployedConfig, service.accounts);
  if (idle.length > 0) {
    return warning(
      `A team, a rule or a share names ${firstFew(idle)}, which stands for no watched account.`,
      'Name an account in the units, or a unit that is in organization.units or below one.',
    );
  }
  return ok(`The last sweep found ${counted(accounts.length, 'account')} in the units.`);
}

/** One line for any number of accounts. JSON has them all. */
function about(accounts: Account[], diagnosis: Diagnosis): Diagnosis[] {
  if (accounts.length === 0) return [];
  const message = `${firstFew(accounts.map(describeAccount))}: ${diagnosis.message}`;
  return [{ ...diagnosis, message, accounts: accounts.map(({ id }) => id) }];
}

export async function checkMembers(service: Service): Promise<Diagnosis[]> {
  const { table, accounts, config } = service;
  const [sweeps, all] = await Promise.all([readSweepState(table), listScopeStates(table)]);
  const watched = all.filter(({ scope }) => isWatched(service, scope));
  const statesOf = ({ id }: Account) => watched.filter(({ scope }) => scope.account === id);
  const found = accounts.members.flatMap((account) =>
    memberProblems(service, sweeps, account, statesOf(account)).map((problem) => ({ account, problem })),
  );
  const problems = Object.values(groupBy(found, ({ problem }) => problem.message)).flatMap((alike) => {
    const affected = alike.map(({ account }) => account);
    return alike.slice(0, 1).flatMap(({ problem }) => about(affected, problem));
  });
  const sound = accounts.members.filter((member) => !found.some(({ account }) => account === member));
  const [remediating, detecting] = partition(sound, (member) =>
    modesOf(statesOf(member)).includes('remediate'),
  );
  const isSound = 'Swept, with the current template and a trail.';
  const remedies =
    config.mode === 'remediate' ? 'Allows remedies.' : 'Allows remedies, but the hub only detects.';
  return [
    ...about(remediating, ok(`${isSound} ${remedies}`)),
    ...about(detecting, ok(`${isSound} Only detects.`)),
    ...problems,
  ];
}
