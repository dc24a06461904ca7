import { hasFixedLayout } from '../formats/jinja.ts';
import type { Problem } from './problem.ts';

/** Of the problems found in sample renderings of a jinja template, those that hold for the template itself. */
export function jinjaProblems(text: string, found: Problem[]): Problem[] {
  const lines = text.split('\n');
  const fixed = hasFixedLayout(text);
  return found.flatMap((problem): Problem[] => {
    // What is left of template syntax was kept on purpose, with `raw`.
    if (problem.rule === 'unrendered-template') return [];
    // Two conditions that each give a key may exclude one another.
    if (problem.rule === 'overwritten' && !fixed) return [];
    if (problem.severity !== 'error') return [problem];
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
