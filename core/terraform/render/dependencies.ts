import type { Node } from 'web-tree-sitter';
import { argumentOf, type Configuration, childKey, type Declaration } from './configuration.ts';
import type { Expression } from './hcl.ts';

/** All that a resource's user data may be made from, through locals, variables, outputs and data sources. */
export interface Dependencies {
  functions: Set<string>;
  /**
   * Resources and data sources, by the address of their block: `module.db.aws_instance.primary`. An AWS resource is
   * opaque: its attributes come from the state, so its arguments are not followed.
   */
  resources: Map<string, { isOpaque: boolean }>;
  /** True if it may depend on where the code is, or on which files lie beside it. */
  usesLocation: boolean;
}

/** These read the path that they are given, or keep only its last part, which a scratch copy shares. */
const CONSUMES_PATH = /^(file.*|templatefile|basename)$/;

/** A pattern for `fileset` that would match the probes' files. */
const MATCHES_ANY_FILE = /"(\*\*\/)?\*+(\.json)?"/;

const functionName = (call: Node) => call.firstNamedChild?.text ?? '';

/** The names in a reference, without its keys: `module.db[0].host` gives `module`, `db`, `host`. */
function namesIn(variable: Node): string[] {
  const names = [variable.text];
  let step = variable.nextSibling;
  for (; step?.type === 'get_attr' || step?.type === 'index'; step = step.nextSibling) {
    if (step.type === 'get_attr') names.push(step.lastNamedChild?.text ?? '');
  }
  return names;
}

function isConsumedAsPath(node: Node): boolean {
  const { parent } = node;
  if (!parent) return false;
  const call =
    parent.type === 'function_arguments' && parent.firstNamedChild?.id === node.id && parent.parent;
  return (call && CONSUMES_PATH.test(functionName(call))) || isConsumedAsPath(parent);
}

const blockAddress = (moduleKey: string, name: string) =>
  [...moduleKey.split('.').flatMap((call) => (call ? `module.${call}` : [])), name].join('.');

/** Follows the references in a resource's user data. It may find more than the value really uses. */
export function dependenciesOf(
  configuration: Configuration,
  moduleKey: string,
  resource: Declaration,
): Dependencies {
  const found: Dependencies = { functions: new Set(), resources: new Map(), usesLocation: false };
  const seen = new Set<string>();
  const declared = (key: string, name: string) => configuration.get(key)?.declarations.get(name) ?? [];

  function followOutputs(key: string, output: string | undefined): void {
    for (const [name, declaration] of configuration.get(key)?.declarations ?? []) {
      const isUsed = output ? name === `output.${output}` : name.startsWith('output.');
      if (isUsed) follow(key, argumentOf(declaration, 'value'));
    }
  }

  function followResource(key: string, name: string): void {
    const declaration = declared(key, name);
    if (declaration.length === 0) return;
    const isOpaque = name.startsWith('aws_');
    found.resources.set(blockAddress(key, name), { isOpaque });
    if (isOpaque) return;
    for (const expression of declaration.flatMap((body) => body.expressions())) follow(key, expression);
  }

  function followReference(key: string, [kind, name = '', attribute]: string[], within: Declaration): void {
    if (kind === 'each') follow(key, argumentOf(within, 'for_each'));
    const reference = [key, kind, name, attribute].join(' ');
    if (seen.has(reference)) return;
    seen.add(reference);
    if (kind === 'local') follow(key, configuration.get(key)?.locals.get(name));
    else if (kind === 'module') followOutputs(childKey(key, name), attribute);
    else if (kind === 'data') followResource(key, `data.${name}.${attribute}`);
    else if (kind !== 'var') followResource(key, `${kind}.${name}`);
    else if (key !== '') {
      const parent = key.split('.').slice(0, -1).join('.');
      const call = declared(parent, `module.${key.split('.').at(-1)}`);
      follow(parent, argumentOf(call, name), call);
    }
  }

  /** `within` is the block whose `for_each` gives `each` its meaning. */
  function follow(key: string, expression: Expression | undefined, within: Declaration = []): void {
    for (const tree of expression?.trees() ?? []) {
      for (const call of tree.descendantsOfType('function_call')) {
        const name = functionName(call);
        found.functions.add(name);
        found.usesLocation ||= name === 'abspath' && !isConsumedAsPath(call);
        found.usesLocation ||= name === 'fileset' && MATCHES_ANY_FILE.test(call.text);
      }
      for (const variable of tree.descendantsOfType('variable_expr')) {
        const names = namesIn(variable);
        found.usesLocation ||= names.join('.') === 'path.cwd' && !isConsumedAsPath(variable);
        followReference(key, names, within);
      }
    }
  }

  for (const name of ['user_data', 'user_data_base64'])
    follow(moduleKey, argumentOf(resource, name), resource);
  return found;
}

/** The blocks that any resource's user data may be made from. */
export function blocksInUserData(configuration: Configuration): Set<string> {
  const blocks = [...configuration].flatMap(([key, { declarations }]) =>
    [...declarations]
      .filter(([name]) => name.startsWith('aws_'))
      .flatMap(([, declaration]) => [...dependenciesOf(configuration, key, declaration).resources.keys()]),
  );
  return new Set(blocks);
}
