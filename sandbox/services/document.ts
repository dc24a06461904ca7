/** An SSM Command document. */
export interface Document {
  parameters: Record<string, { allowedPattern?: string; maxChars?: number; default?: string }>;
  mainSteps: {
    name: string;
    precondition?: { StringEquals: [string, string] };
    inputs: { runCommand: string[]; timeoutSeconds?: string | number };
  }[];
}

/** The first parameter that SSM would refuse. */
export function invalidParameter({ parameters }: Document, values: Record<string, string | undefined>) {
  return Object.keys({ ...parameters, ...values }).find((name) => {
    const rule = parameters[name];
    const value = values[name] ?? rule?.default;
    if (!rule || value === undefined) return true;
    return (
      !new RegExp(rule.allowedPattern ?? '').test(value) || value.length > (rule.maxChars ?? value.length)
    );
  });
}

/** The step that a platform runs, with the parameters pasted in as the agent does. */
export function stepFor(
  { mainSteps }: Document,
  platform: string,
  values: Record<string, string | undefined>,
) {
  const step = mainSteps.find(({ precondition }) => precondition?.StringEquals.includes(platform) ?? true);
  const fillIn = (text: string) => text.replace(/{{ *(\w+) *}}/g, (_, name: string) => values[name] ?? '');
  return {
    name: step?.name,
    script: fillIn(step?.inputs.runCommand.join('\n') ?? ''),
    timeoutSeconds: Number(fillIn(String(step?.inputs.timeoutSeconds ?? 3600))),
  };
}
