import { SECOND } from '../../core/model/time.ts';
import { openProject, type Project, type TerraformOptions } from '../../core/terraform/render/project.ts';
import { createProgress } from '../support/progress.ts';
import { oneLine } from '../support/table.ts';

/** Opens the folder of `--terraform`, and shows on stderr that `work` is under way for as long as it takes. */
export async function withProject<Result>(
  options: TerraformOptions,
  work: (project: Project) => Promise<Result>,
): Promise<Result> {
  const project = await openProject(options);
  const { folder, workspace, program } = project;
  console.error(
    oneLine(`Rendering the user data in ${folder} (workspace ${workspace}) with ${program.title}`),
  );
  const progress = createProgress();
  let seconds = 0;
  const ticker = setInterval(() => progress.show(`Planning a scratch copy: ${++seconds} s`), SECOND);
  try {
    return await work(project);
  } finally {
    clearInterval(ticker);
    progress.clear();
  }
}
