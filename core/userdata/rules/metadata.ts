import { MAX_COMMAND_LENGTH, type ScriptCommand } from '../command.ts';
import { type Problem, warning } from './problem.ts';

const HTTP_CLIENT =
  /(?:^|^\$\w{1,60} ?= ?\(?)(?:curl|wget|GET)\s|\b(?:Invoke-(?:RestMethod|WebRequest)|irm|iwr|curl\.exe|DownloadString|urlopen|requests\.get)\b/i;
const METADATA_URL =
  /(?:169\.254\.169\.254|\[fd00:ec2::254\]|\/\/instance-data(?:\.ec2\.internal)?)(?::80)?\/{1,2}(?:latest|[\d.-]{3,10})\/{1,2}(?:meta-data|dynamic|user-data|\$\{?1)/;
/** The token's header, or arguments that may hold it: a header in a variable, a file of options, a list of arguments. */
const MAY_SEND_TOKEN =
  /metadata-token|\s(?:-[a-z]{0,6}H|--?headers?)[ =]?["']?[$@(]|\s(?:-K|--config)\s|\[@\]|\$@|\s@\w/i;

/** Requests for instance metadata that carry no session token. `withValues` fills in the variables of a command. */
export function metadataProblems(
  commands: Pick<ScriptCommand, 'text' | 'guarded' | 'line'>[],
  script: string,
  withValues: (text: string) => string,
): Problem[] {
  const knowsTokens = /metadata-token/i.test(script);
  return commands.flatMap(({ text, guarded, line }) => {
    const isRequest = HTTP_CLIENT.test(text) || (text.startsWith('$') && HTTP_CLIENT.test(withValues(text)));
    // Beside a request with a token, one under a condition is the fallback for IMDSv1.
    if (!isRequest || (guarded && knowsTokens)) return [];
    const filled = withValues(text);
    if (!METADATA_URL.test(filled) || MAY_SEND_TOKEN.test(filled)) return [];
    // A WebClient or a Python client may get its headers in a statement of their own.
    if (knowsTokens && /DownloadString|urlopen|requests\.get/i.test(text)) return [];
    const message =
      'This asks for instance metadata with no token, so it gets 401 where IMDSv2 is required, as on Amazon Linux 2023.';
    const fix = 'Get a token with PUT /latest/api/token, and send it as the header X-aws-ec2-metadata-token.';
    return warning('imdsv1', message, fix, line);
  });
}

/** The same for a script in a language that is not parsed, such as Python, read line by line. */
export function metadataProblemsByLine(script: string): Problem[] {
  const lines = script
    .split('\n')
    .map((text, index) => ({ text: text.slice(0, MAX_COMMAND_LENGTH), line: index + 1, guarded: false }));
  return metadataProblems(
    lines.filter(({ text }) => !/^\s*#/.test(text)),
    script,
    String,
  );
}
