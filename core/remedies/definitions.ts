import { type Action, isRemedy, type Remedy } from '../model/remedy.ts';
import { REMEDIES } from '../model/remedy-names.ts';
import type { RemedyDefinition } from './interface.ts';

// The bundler resolves this pattern when it builds, so nothing is looked up on disk at run time.
const load = (name: Remedy): Promise<{ remedy: RemedyDefinition }> => import(`./${name}/remedy.ts`);

const loaded = await Promise.all(REMEDIES.map(async (name) => [name, (await load(name)).remedy] as const));

export const DEFINITIONS = Object.fromEntries(loaded) as Record<Remedy, RemedyDefinition>;

export const ignoresUserData = (action: Action): boolean =>
  isRemedy(action) && DEFINITIONS[action].ignoresUserData === true;

/** The remedies for a finding that is not an instance's status. */
export const remediesFor = (topic: string): Remedy[] =>
  REMEDIES.filter((name) => DEFINITIONS[name].alsoFixes?.includes(topic));
