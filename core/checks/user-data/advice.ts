// How to have Terraform replace an instance, as far as its source says where it is in the code.
import { quote } from 'shlex';
import { obstaclesToReplacing, replaceAdvice } from '../../desired/replace-advice.ts';
import { isBoundSource, type Knowledge, type Subject } from '../../model/knowledge.ts';

function resourceOf({ userData, script }: Knowledge, subject: Subject) {
  // A binding that is lost or cannot be read may name an address that another instance has by now. One that an
  // older release has rewritten lacks its workspace until the next check.
  const { desired, problem, sourceLost } = userData;
  const isStale = isBoundSource(desired?.source) && (problem || sourceLost || !desired?.terraform);
  // A binding knows more of the resource than the module does.
  const scriptFirst = subject === 'script' && !isBoundSource(desired?.source);
  const candidates = scriptFirst ? [script, userData] : [userData, script];
  const { address, terraform } = candidates.find((track) => track?.desired?.address)?.desired ?? {};
  if (!address || isStale) return undefined;
  const selection = terraform ? `TF_WORKSPACE=${quote(terraform.workspace)} ` : '';
  return { ...terraform, address, applyCommand: terraform?.applyCommand ?? `${selection}terraform apply` };
}

/** Shell lines: a comment for each obstacle, and then the command if there is one. None without an address. */
export function replaceLinesFor(knowledge: Knowledge, subject: Subject): string[] {
  const resource = resourceOf(knowledge, subject);
  if (!resource) return [];
  const { code } = replaceAdvice(resource);
  return [...obstaclesToReplacing(resource).map((sentence) => `# ${sentence}`), ...(code ? [code] : [])];
}
