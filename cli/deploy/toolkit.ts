import {
  BaseCredentials,
  DiffMethod,
  type IIoHost,
  type IoRequest,
  NonInteractiveIoHost,
  Toolkit,
} from '@aws-cdk/toolkit-lib';
import { App, CfnWaitConditionHandle, Stack } from 'aws-cdk-lib';
import type { ConfigInput } from '../../core/model/config.ts';
import { addStacks } from '../../infra/stacks.ts';
import { agrees } from '../support/prompts.ts';
import { requireStackGone, requireUsableStack } from './stack.ts';

interface StackEnvironment {
  account: string;
  region: string;
}

const CONFIRM_DEPLOY = 'CDK_TOOLKIT_I5060';

/** Prints what the CDK CLI would print. With `confirms`, it asks before a deployment widens permissions. */
function terminal(confirms: boolean): IIoHost {
  const output = new NonInteractiveIoHost({ isCI: false });
  return {
    notify: (message) => output.notify(message),
    async requestResponse<Response>(request: IoRequest<unknown, Response>) {
      const { permissionChangeType } = (request.data ?? {}) as { permissionChangeType?: string };
      if (!confirms || request.code !== CONFIRM_DEPLOY || permissionChangeType !== 'broadening')
        return request.defaultResponse;
      console.error(request.message);
      return (await agrees('Deploy these changes?')) as Response;
    },
  };
}

async function openToolkit(region: string, confirms: boolean, build: (app: App) => void) {
  const baseCredentials = BaseCredentials.awsCliCompatible({ defaultRegion: region });
  const toolkit = new Toolkit({ ioHost: terminal(confirms), sdkConfig: { baseCredentials }, emojis: false });
  const source = await toolkit.fromAssemblyBuilder(
    async ({ outdir, context }) => {
      const app = new App({ outdir, context, analyticsReporting: false });
      build(app);
      return app.synth();
    },
    { resolveDefaultEnvironment: false },
  );
  return { toolkit, source };
}

export async function deployStacks(
  config: ConfigInput,
  env: StackEnvironment,
  confirms: boolean,
): Promise<void> {
  const { toolkit, source } = await openToolkit(env.region, confirms, (app) => addStacks(app, config, env));
  await toolkit.deploy(source);
}

/** Compares templates only, so it changes nothing and needs no bootstrap. */
export async function diffStacks(config: ConfigInput, env: StackEnvironment): Promise<void> {
  const { toolkit, source } = await openToolkit(env.region, false, (app) => addStacks(app, config, env));
  await toolkit.diff(source, { method: DiffMethod.TemplateOnly() });
}

/** Deletes a stack. The toolkit goes by name, so an empty stand-in for the stack spares the user a config file. */
export async function destroyStack(stackName: string, env: StackEnvironment): Promise<void> {
  const scope = { region: env.region };
  await requireUsableStack(scope, stackName);
  const { toolkit, source } = await openToolkit(env.region, false, (app) => {
    // CDK warns of a template with no resource.
    new CfnWaitConditionHandle(new Stack(app, stackName, { env }), 'Unused');
  });
  await toolkit.destroy(source);
  await requireStackGone(scope, stackName);
}
