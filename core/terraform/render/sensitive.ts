import { groupBy } from 'es-toolkit';
import { isMarked, USER_DATA_ATTRIBUTES } from '../resource.ts';
import { labelledSensitive, markedStrings, toSecrets } from '../secrets.ts';
import { type Configuration, isSwitchedOn } from './configuration.ts';
import type { Dependencies } from './dependencies.ts';
import { type ProbedPlan, type StateResource, withoutKeys } from './probed-plan.ts';

/** What Terraform marks sensitive in a plan. A value loses its mark in a data source, so marks alone do not tell. */
export interface Sensitivity {
  /** Values to look for in user data, whether it is the code's or an instance's. */
  values: string[];
  isSensitive(resource: StateResource, dependencies: Dependencies): boolean;
}

export function sensitivityOf(plan: ProbedPlan, configuration: Configuration): Sensitivity {
  const marked = [
    ...plan.state.map(({ address, values, sensitive_values }) => ({
      address,
      values,
      marks: sensitive_values,
    })),
    ...plan.changes.map(({ address, change }) => ({
      address,
      values: change.after,
      marks: change.after_sensitive,
    })),
  ];
  const byBlock = groupBy(marked, ({ address }) => withoutKeys(address));
  const isLabelled = labelledSensitive(marked.map(({ values }) => values));
  const variableValues = Object.entries(plan.variables)
    .filter(([name]) =>
      isSwitchedOn(configuration.get('')?.declarations.get(`var.${name}`) ?? [], 'sensitive'),
    )
    .map(([, value]) => value);

  /** Whether the user data comes through a data source, or the like, that holds something sensitive. */
  const isDerivedFromSecret = ({ resources }: Dependencies) =>
    [...resources].some(
      ([address, { isOpaque }]) =>
        !isOpaque &&
        byBlock[address]?.some(({ values, marks }) => markedStrings(values, marks).some(Boolean)),
    );

  return {
    values: toSecrets(
      variableValues,
      marked.flatMap(({ values, marks }) => markedStrings(values, marks)),
    ),
    isSensitive: ({ probe, values, sensitive_values }, dependencies) =>
      USER_DATA_ATTRIBUTES.some(
        (name) =>
          isMarked(probe?.change.after_sensitive, `defaults.${name}`) || isMarked(sensitive_values, name),
      ) ||
      isLabelled(values) ||
      isDerivedFromSecret(dependencies),
  };
}
