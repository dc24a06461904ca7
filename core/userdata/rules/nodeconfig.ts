import { STAND_IN } from '../formats/jinja.ts';
import type { Part } from '../types.ts';
import { asMapping } from '../values.ts';
import { error, type Problem, warning } from './problem.ts';
import { BOOLEAN, each, lineAt, MAPPING, meantKey, mismatches, type Shape, TEXT, TEXTS } from './shape.ts';

const HEAD = { apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig' };

const NODE_CONFIG: Shape = {
  keys: {
    ...each('apiVersion kind metadata'),
    spec: {
      keys: {
        cluster: {
          keys: {
            ...each('name apiServerEndpoint cidr id', TEXT),
            certificateAuthority: {
              text: /^(?!\s*-----)/,
              textIs: 'the base64 of the PEM text',
              list: { number: true },
            },
            enableOutpost: BOOLEAN,
          },
        },
        containerd: { keys: { config: TEXT, baseRuntimeSpec: MAPPING } },
        instance: {
          keys: {
            localStorage: { keys: { ...each('strategy mountPath', TEXT), disabledMounts: TEXTS } },
            environment: { values: { values: TEXT } },
            network: { keys: each('nameservers domains', TEXTS) },
          },
        },
        kubelet: { keys: { config: MAPPING, flags: TEXTS, maxPodsExpression: TEXT } },
        featureGates: { values: BOOLEAN },
        // Read by the nodeadm of hybrid nodes.
        hybrid: MAPPING,
      },
    },
  },
};

const STOPS = 'One NodeConfig that it cannot decode stops nodeadm, so the node never joins.';

/** What nodeadm refuses or silently drops in a NodeConfig. */
export function nodeConfigProblems({ value, positions, canonical }: Part): Problem[] {
  if (value === undefined) return [];
  // Where Go's parser may read the YAML another way, the failure is only likely.
  const refusal = canonical === undefined ? warning : error;
  const head = Object.entries(HEAD).flatMap(([name, wanted]) => {
    // These two are found in any letter case.
    const [key = name, given] =
      Object.entries(asMapping(value)).find(([written]) => written.toLowerCase() === name.toLowerCase()) ??
      [];
    if (given === wanted || (typeof given === 'string' && given.includes(STAND_IN))) return [];
    return refusal(
      'invalid-nodeconfig',
      `nodeadm knows only ${name}: ${wanted}. ${STOPS}`,
      `Write ${name}: ${wanted}.`,
      lineAt(positions, [key]),
    );
  });
  const body = mismatches(value, NODE_CONFIG).map((mismatch) => {
    const line = lineAt(positions, mismatch.path);
    if ('expected' in mismatch) {
      return refusal(
        'invalid-nodeconfig',
        `This must be ${mismatch.expected}. ${STOPS}`,
        'Check the dashes, the indentation and the quotes.',
        line,
      );
    }
    const meant = meantKey(mismatch.path.at(-1) ?? '', mismatch.known);
    const message =
      'nodeadm drops a key in the wrong case or at the wrong level, so these settings are lost.';
    return warning(
      meant ? 'misspelt-key' : 'unknown-key',
      message,
      meant ? `Write ${meant}.` : `Here it reads only ${mismatch.known.join(', ')}.`,
      line,
    );
  });
  return [...head, ...body];
}
