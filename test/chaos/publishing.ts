// Takes a plan's steps that change a source.
import { DeleteObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { IMAGE_ID } from '../../sandbox/helpers/ec2.ts';
import type { Call, Sandbox } from '../../sandbox/index.ts';
import { HOME_REGION, INSTANCE_PROFILE, PARAMETER_PATH, SECOND_REGION } from './config.ts';
import { bytesOf, type Content, createContent, gzipped, isValid, type Kind } from './contents.ts';
import type { Publication } from './plan.ts';
import { type History, nameOf, type SourceName, type Version } from './truth.ts';

type Draft = Omit<Version, 'at'>;

/** Where a history's parameter, template and first instance are. */
export const regionOf = ({ plan }: History) => (plan.regions === 'second' ? SECOND_REGION : HOME_REGION);

function remember(history: History, content: Content) {
  history.contents[content.hash] = content;
  return content;
}

const countContents = ({ contents }: History) => Object.keys(contents).length;

export function invent(history: History, kind: Kind) {
  const { seed, platform } = history.plan;
  return remember(history, createContent(kind, `${kind}-${seed}-${countContents(history)}`, platform));
}

/** Only cloud-init unpacks gzip, so for any other reader the content stays as it is. */
export function repackage(history: History, content: Content) {
  const { platform, thin } = history.plan;
  return platform === 'linux' && !thin
    ? remember(history, gzipped(content, countContents(history)))
    : content;
}

export const lastValid = ({ sources }: History, source: SourceName = 'main') =>
  sources[source].findLast(({ content }) => isValid(content));

function newVersion(history: History, kind: Kind): Draft {
  const { seed, releases } = history.plan;
  const content = invent(history, kind);
  const release = releases && `release-${seed}-${releases === 'named' ? history.sources.main.length : 0}`;
  return { content, release, changeId: `main ${content.name}`, image: history.sources.main.at(-1)?.image };
}

function draftOf(history: History, what: Publication): Draft {
  const { source } = history.plan;
  const versions = history.sources.main;
  const current = lastValid(history) ?? {};
  // A parameter holds only text, and loses its past when it is deleted. A template is never left empty.
  if (source !== 'published' && (what === 'empty' || what === 'nothing'))
    return newVersion(history, 'invalid');
  if (what === 'nothing' || what === 'unreadable') return {};
  if (what === 'earlier') return versions.slice(0, -1).findLast(({ content }) => content) ?? current;
  if (what === 'new-image') return { ...current, image: `ami-${String(versions.length).padStart(17, '0')}` };
  if (what === 'again' || (what === 'gzipped' && source === 'ssm')) return current;
  if (what !== 'gzipped') return newVersion(history, what);
  const { content } = lastValid(history) ?? {};
  return { ...current, content: content && repackage(history, content) };
}

export function createPublisher(sandbox: Sandbox) {
  /** Launch template ids, by the name of their history's source. */
  const templates = new Map<string, string>();
  const denied = new Set<string>();

  async function addTemplateVersion(history: History, content: Content, image = IMAGE_ID) {
    const name = nameOf(history);
    const options = {
      region: regionOf(history),
      instanceProfile: INSTANCE_PROFILE,
      data: { ImageId: image },
    };
    const id = templates.get(name);
    if (id) await sandbox.groups.addVersion(id, bytesOf(content), options);
    else templates.set(name, await sandbox.groups.createTemplate(name, bytesOf(content), options));
    sandbox.groups.failingRefreshes[content.kind === 'failing' ? 'add' : 'delete'](name);
  }

  async function upload(history: History, name: string, { content, release, image }: Draft) {
    const { source } = history.plan;
    if (!content) {
      const object = { Bucket: sandbox.deployment.bucket, Key: `desired/${name}` };
      await sandbox.client(S3Client).send(new DeleteObjectCommand(object));
    } else if (source === 'published') {
      await sandbox.publish(name, bytesOf(content), { metadata: release ? { release } : undefined });
    } else if (source === 'ssm') {
      const origin = { region: regionOf(history) };
      await sandbox.sources.putParameter(`${PARAMETER_PATH}/${name}`, String(bytesOf(content)), origin);
    } else if (source === 'group') await addTemplateVersion(history, content, image);
  }

  async function publish(history: History, what: Publication) {
    const draft = draftOf(history, what);
    if (what === 'unreadable') denied.add(nameOf(history));
    else {
      denied.delete(nameOf(history));
      await upload(history, nameOf(history), draft);
    }
    history.sources.main.push({ ...draft, at: sandbox.now() });
    return `publish ${what} ${draft.content?.name ?? ''} ${draft.release ?? ''}`.trim();
  }

  /** Publishes to the history's second source: `content`, or else a part of the current release. */
  async function publishOther(history: History, content?: Content) {
    const { release, changeId } = lastValid(history) ?? {};
    const sibling = history.sources.other.find((version) => version.changeId === changeId)?.content;
    const draft = content
      ? { content, changeId: `other ${content.name}` }
      : { content: sibling ?? invent(history, 'script'), release, changeId };
    await upload(history, nameOf(history, 'other'), draft);
    history.sources.other.push({ ...draft, at: sandbox.now() });
  }

  /** Whether a call reads a source that is denied to the product. */
  const isDenied = ({ params }: Call) =>
    denied.has(String(params.Key ?? params.Prefix ?? params.Name).replace(/.*\//, ''));

  return { publish, publishOther, isDenied, templates };
}

export type Publisher = ReturnType<typeof createPublisher>;
