import { hasFixedLayout } from '../formats/jinja.ts';
import type { Part } from '../types.ts';
import { configProblems } from './cloud-config.ts';
import { fromFault, type Problem } from './problem.ts';

/** Problems in a jinja cloud-config, found in guesses at what it renders. */
export function jinjaProblems({ text, sampleRenderings = [] }: Part): Problem[] {
  const lines = text.split('\n');
  const fixed = hasFixedLayout(text);
  const found = sampleRenderings.flatMap((config) =>
    config.fault ? fromFault(config.fault) : configProblems(config),
  );
  return found.flatMap((problem): Problem[] => {
    // What is left of template syntax was kept on purpose, with `raw`.
    if (problem.rule === 'unrendered-template') return [];
    // Two conditions that each give a key may exclude one another.
    if (problem.rule === 'overwritten' && !fixed) return [];
    if (problem.severity === 'warning') return [problem];
    // `runcmd: {{ commands }}` may well render a list.
    if (/^[ \t]*[\w-]+: *\{\{[^{}]*\}\}\s*$/.test(lines[(problem.line ?? 1) - 1] ?? '')) return [];
    if (fixed) return [problem];
    return [
      {
        ...problem,
        severity: 'warning',
        message: `${problem.message} That may depend on what the template renders.`,
      },
    ];
  });
}
