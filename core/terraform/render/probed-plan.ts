import { isPlainObject } from 'es-toolkit';
import * as z from 'zod';
import { UserError } from '../../model/errors.ts';
import type { Attributes } from '../plan.ts';
import { PROBE_TYPE, probeName } from './probes.ts';

const attributes = z.custom<Attributes>(isPlainObject);

/** Mirrors the value's shape, with `true` at each marked place. */
const marks = z.union([attributes, z.boolean()]).nullish();

const resourceSchema = z.object({
  address: z.string(),
  mode: z.string(),
  type: z.string(),
  name: z.string(),
});

const storedSchema = resourceSchema.extend({
  tainted: z.boolean().optional(),
  deposed_key: z.string().optional(),
  values: attributes.default({}),
  sensitive_values: marks,
});

const plannedSchema = resourceSchema.extend({
  deposed: z.string().optional(),
  change: z.object({
    actions: z.array(z.string()),
    after: attributes.nullish(),
    after_unknown: marks,
    after_sensitive: marks,
  }),
});

const moduleSchema = z.object({
  address: z.string().optional(),
  resources: z.array(storedSchema).default([]),
  get child_modules() {
    return z.array(moduleSchema).optional();
  },
});

const planSchema = z.object({
  timestamp: z.string().optional(),
  variables: z.record(z.string(), z.object({ value: z.unknown().optional() })).nullish(),
  prior_state: z.object({ values: z.object({ root_module: moduleSchema }).optional() }).nullish(),
  resource_changes: z.array(plannedSchema).nullish(),
});

export type PlannedResource = z.infer<typeof plannedSchema>;

/** A resource of the state, or a data source that the plan has read. */
export interface StateResource extends z.infer<typeof storedSchema> {
  /** Its module's key in the configuration. */
  moduleKey: string;
  /** What the plan does to it. */
  planned?: PlannedResource;
  /** Its probe, whose `defaults` are its arguments as the code has them. */
  probe?: PlannedResource;
}

/** The plan of a scratch copy with probes. */
export interface ProbedPlan {
  state: StateResource[];
  changes: PlannedResource[];
  /** The values of root variables. */
  variables: Record<string, unknown>;
  /** What `plantimestamp()` gave. */
  timestamp?: string;
}

/** An address without its `count` and `for_each` keys. */
export const withoutKeys = (address: string) => address.replace(/\[(\d+|"(\\.|[^"\\])*")\]/g, '');

export function parseProbedPlan(json: string): ProbedPlan {
  let plan: z.infer<typeof planSchema>;
  try {
    plan = planSchema.parse(JSON.parse(json));
  } catch {
    // The parser's own message would quote the plan, which holds secrets.
    throw new UserError(
      '"show -json" did not print a plan alone. If a wrapper adds its own lines, pass the real program as --binary.',
    );
  }
  const changes = plan.resource_changes ?? [];
  const byAddress = new Map(changes.filter(({ deposed }) => !deposed).map((each) => [each.address, each]));

  function resourcesIn(module: z.infer<typeof moduleSchema>): StateResource[] {
    const prefix = module.address ? `${module.address}.` : '';
    const moduleKey = withoutKeys(prefix)
      .replace(/module\.([^.]+)\./g, '$1.')
      .slice(0, -1);
    const own = module.resources.map((resource) => {
      const { address, type, name } = resource;
      const key = address.slice(`${prefix}${type}.${name}`.length);
      const probe = byAddress.get(`${prefix}data.${PROBE_TYPE}.${probeName(type, name)}${key}`);
      return { ...resource, moduleKey, planned: byAddress.get(address), probe };
    });
    return [...own, ...(module.child_modules ?? []).flatMap(resourcesIn)];
  }

  const root = plan.prior_state?.values?.root_module;
  const variables = Object.entries(plan.variables ?? {}).map(([name, { value }]) => [name, value]);
  return {
    state: root ? resourcesIn(root) : [],
    changes,
    variables: Object.fromEntries(variables),
    timestamp: plan.timestamp,
  };
}
