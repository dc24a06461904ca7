// Whether an instance has ever followed a source with a version that Terraform marked sensitive. The secret may then
// be in what it holds or ran, whatever it follows later, so none of its content is shown.
import * as z from 'zod';
import type { Knowledge } from '../model/knowledge.ts';
import { factsOf } from './check.ts';

const facts = factsOf('sensitive', z.literal(true));

/** True if no diff, lint excerpt or console line of the instance may be shown. */
export const isSensitive = (knowledge: Knowledge): boolean => facts.read(knowledge) !== undefined;

/** What to say in place of content that is withheld. */
export const WITHHELD = 'The content is not shown, because Terraform marks this user data sensitive.';
