import * as z from 'zod';
import { FAIL_ON_LEVELS, RULE_NAMES } from '../../userdata/rules/names.ts';

export const lintFields = {
  lint: z
    .strictObject({
      failOn: z
        .enum(FAIL_ON_LEVELS)
        .optional()
        .describe('The least severity at which the lint command exits 1. By default, warning.'),
      ignore: z
        .array(z.enum(RULE_NAMES))
        .optional()
        .describe('Rules that lint and plan do not report. Their errors still block publish and remedies.'),
    })
    .prefault({})
    .describe('Settings for the lint and plan commands. They have no effect on a deployment.'),
};

export type LintConfig = z.output<typeof lintFields.lint>;
