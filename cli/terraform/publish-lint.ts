import { groupBy } from 'es-toolkit';
import { WITHHELD_LINT } from '../../core/checks/sensitive.ts';
import type { Bindings } from '../../core/desired/bindings.ts';
import type { RenderedResource } from '../../core/terraform/render/resources.ts';
import { decode } from '../../core/userdata/decode.ts';
import { sha256 } from '../../core/userdata/hash.ts';
import { lint, type Problem } from '../../core/userdata/lint.ts';

/** A lint problem, and the instances whose user data has it. */
export interface SharedProblem extends Problem {
  addresses: string[];
}

/**
 * Lints the user data that a publish would change. What is bound already was judged when it was published, so one
 * forced version does not make a pipeline need `--force` for good.
 */
export async function lintNewContent(
  instances: RenderedResource[],
  { sets }: Bindings,
): Promise<SharedProblem[]> {
  const byHash = new Map<string, Problem[]>();
  // A new instance at such an address is sensitive too.
  const sensitiveAddresses = new Set(
    sets.flatMap(({ body }) =>
      Object.values(body.bindings).flatMap((each) => (each.sensitive ? each.address : [])),
    ),
  );
  const found: { address: string; problem: Problem }[] = [];
  for (const { id, address, wanted } of instances) {
    if (!('bytes' in wanted) || wanted.bytes.length === 0) continue;
    const hash = sha256(wanted.bytes);
    const bound = sets.flatMap(({ body }) => body.bindings[id] ?? []);
    if (bound.some((binding) => binding.hash === hash)) continue;
    const problems = byHash.get(hash) ?? lint(await decode(wanted.bytes));
    byHash.set(hash, problems);
    const isSensitive =
      wanted.sensitive || sensitiveAddresses.has(address) || bound.some(({ sensitive }) => sensitive);
    for (const problem of problems) {
      const { rule, severity } = problem;
      found.push({ address, problem: isSensitive ? { rule, severity, ...WITHHELD_LINT } : problem });
    }
  }
  const alike = Object.values(groupBy(found, ({ problem }) => JSON.stringify(problem)));
  return alike.flatMap((each) =>
    each[0] ? { ...each[0].problem, addresses: each.map(({ address }) => address) } : [],
  );
}
