import { fault } from '../faults.ts';
import { BOM, lineOfMatch, pythonTrimStart } from '../text.ts';
import type { Fault } from '../types.ts';
import { NODEADM_TYPE, typeFromContent } from './part-types.ts';

const MULTIPART = /^[ \t]*content-type:[ \t]*multipart\//im;
const HEADER = /^(?:#!\/|#cloud-config|#cloud-boothook|## template: jinja)/im;
const NEAR_MISS =
  /^(?:#{0,2} {0,4}cloud[-_ ]?(?:config|init|boothook)\b|# {1,4}!|!#|[#!] ?\/(?:usr\/)?bin\/|#{1,2} ?template ?:)/i;

/** Why the start of this text keeps it from running. */
export function headerFault(text: string): Fault {
  const trimmed = pythonTrimStart(text);
  const line = 1;
  if (trimmed.startsWith(BOM)) return fault('bom', { line });
  const isMultipart = MULTIPART.test(trimmed.slice(0, 500));
  if (isMultipart && !/mime-version:/i.test(text.slice(0, 4096))) {
    // nodeadm does without that header.
    const uncertain = text.includes(NODEADM_TYPE);
    const message = `It has no MIME-Version header, so ${uncertain ? 'cloud-init runs none of its parts' : 'it is not read as MIME and nothing runs'}.`;
    return fault('bad-mime', { message, fix: 'Add the line MIME-Version: 1.0 at the top.', line, uncertain });
  }
  if (trimmed !== text && (isMultipart || typeFromContent(text))) return fault('leading-blank', { line });
  if (isMultipart) return fault('header-not-first', { line: lineOfMatch(text, MULTIPART) });
  if (NEAR_MISS.test(trimmed)) return fault('bad-header', { line });
  const headerLine = lineOfMatch(text, HEADER);
  return headerLine ? fault('header-not-first', { line: headerLine }) : fault('missing-header', { line });
}
