import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { memoize, partition } from 'es-toolkit';
import * as z from 'zod';
import type { Body, Expression, ParseHcl } from './hcl.ts';

/** A block, followed by the blocks of override files that amend it. */
export type Declaration = Body[];

/** The code in one folder. */
export interface Module {
  folder: string;
  files: Body[];
  /** By the name that an expression uses: `aws_instance.web`, `data.TYPE.NAME`, `var.NAME`, `module.NAME`, `output.NAME`. */
  declarations: Map<string, Declaration>;
  locals: Map<string, Expression>;
  /** True if the parser could not follow an override file, which may then amend any block. */
  hasDamagedOverride: boolean;
}

/** The root module and the modules that it calls, by Terraform's key: `''`, `web`, `web.disks`. */
export type Configuration = Map<string, Module>;

const manifestSchema = z.object({ Modules: z.array(z.looseObject({ Key: z.string(), Dir: z.string() })) });
export type InstalledModule = z.infer<typeof manifestSchema>['Modules'][number];

export const manifestPath = (dataFolder: string) => join(dataFolder, 'modules', 'modules.json');

/** Where `init` put each module. Without a sound manifest there are none, and the plan asks for `init`. */
export function installedModules(dataFolder: string): InstalledModule[] {
  try {
    return manifestSchema.parse(JSON.parse(readFileSync(manifestPath(dataFolder), 'utf8'))).Modules;
  } catch {
    return [];
  }
}

/** The files that the program loads, in its order. OpenTofu takes `a.tofu` in place of `a.tf`. */
export function codeFiles(folder: string, isOpenTofu: boolean): string[] {
  const names = readdirSync(folder).filter((name) => !name.startsWith('.'));
  const pattern = isOpenTofu ? /\.(tf|tofu)(\.json)?$/ : /\.tf(\.json)?$/;
  const isSuperseded = (name: string) =>
    isOpenTofu && /\.tf(\.json)?$/.test(name) && names.includes(name.replace(/\.tf(\.json)?$/, '.tofu$1'));
  return names.filter((name) => pattern.test(name) && !isSuperseded(name)).sort();
}

/** A file that cannot be read counts as empty: the plan then fails on it, and says why. */
export function readHcl(path: string, parse: ParseHcl): Body {
  try {
    return parse(path, new TextDecoder().decode(readFileSync(path)));
  } catch {
    return parse(path, '');
  }
}

const BLOCK_TYPES = [
  { type: 'resource', labelCount: 2, prefix: [] },
  { type: 'data', labelCount: 2, prefix: ['data'] },
  { type: 'variable', labelCount: 1, prefix: ['var'] },
  { type: 'module', labelCount: 1, prefix: ['module'] },
  { type: 'output', labelCount: 1, prefix: ['output'] },
];

function readModule(folder: string, isOpenTofu: boolean, parse: ParseHcl): Module {
  const read = (names: string[]) => names.map((name) => readHcl(join(folder, name), parse));
  const [overrideNames, primaryNames] = partition(codeFiles(folder, isOpenTofu), (name) =>
    /(^|_)override\.(tf|tofu)(\.json)?$/.test(name),
  );
  const overrides = read(overrideNames);
  const files = [...read(primaryNames), ...overrides];

  const declarations = new Map<string, Declaration>();
  for (const { type, labelCount, prefix } of BLOCK_TYPES) {
    for (const block of files.flatMap((file) => file.blocks(type, labelCount))) {
      const name = [...prefix, ...block.labels].join('.');
      declarations.set(name, [...(declarations.get(name) ?? []), block]);
    }
  }
  const locals = new Map(
    files.flatMap((file) => file.blocks('locals')).flatMap((block) => [...block.arguments()]),
  );
  return {
    folder,
    files,
    declarations,
    locals,
    hasDamagedOverride: overrides.some(({ damaged }) => damaged),
  };
}

export const childKey = (parent: string, call: string) => (parent === '' ? call : `${parent}.${call}`);

export function readConfiguration(
  root: string,
  installed: InstalledModule[],
  isOpenTofu: boolean,
  parse: ParseHcl,
): Configuration {
  const moduleIn = memoize((folder: string) => readModule(folder, isOpenTofu, parse));
  const configuration: Configuration = new Map([['', moduleIn(root)]]);
  // The manifest keeps modules that the code has stopped calling, so follow the calls. The map grows as it is read.
  for (const [parent, { declarations }] of configuration) {
    for (const name of [...declarations.keys()].filter((declared) => declared.startsWith('module.'))) {
      const key = childKey(parent, name.slice('module.'.length));
      const found = installed.find(({ Key }) => Key === key);
      const folder = found && resolve(root, found.Dir);
      if (folder && existsSync(folder)) configuration.set(key, moduleIn(folder));
    }
  }
  return configuration;
}

/** An argument's value once overrides are merged: the last one written. */
export const argumentOf = (declaration: Declaration, name: string): Expression | undefined =>
  declaration.map((body) => body.arguments().get(name)).findLast(Boolean);

/** A `lifecycle` block is merged argument by argument. */
export const lifecycleOf = (declaration: Declaration): Declaration =>
  declaration.flatMap((body) => body.blocks('lifecycle'));

/** True for anything but an absent or literally false setting. */
export const isSwitchedOn = (declaration: Declaration, name: string): boolean =>
  !/^"?false"?$/.test(argumentOf(declaration, name)?.text ?? 'false');
