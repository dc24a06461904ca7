// Status, boot and image, counted by account and by team.
import { sumBy } from 'es-toolkit';
import { number } from '../../channels/format.ts';
import { describeAccount } from '../../model/accounts.ts';
import type { Fleet } from '../fleet.ts';
import type { Standing } from '../standing.ts';
import { type Content, html, type Markup, note, scrolling, section, type Tone, toned } from './markup.ts';

type Aspect = 'userData' | 'boot' | 'image';

const ASPECTS: { [Key in Aspect]: { key: Key; title: string; classes: [Standing[Key], Tone?][] } }[Aspect][] =
  [
    {
      key: 'userData',
      title: 'User data',
      classes: [['matches'], ['unchanged'], ['drifted', 'warn'], ['unknown']],
    },
    { key: 'boot', title: 'First boot', classes: [['succeeded'], ['failed', 'bad'], ['unknown']] },
    { key: 'image', title: 'Image', classes: [['current'], ['outdated', 'warn'], ['unknown']] },
  ];

interface Part {
  label: string;
  members: Standing[];
  unreachable?: boolean;
}

const edge = (index: number): Content => index === 0 && html` class="edge"`;

const count = (value: number, tone?: Tone): Content => toned(value === 0 ? 'muted' : tone, number(value));

function row({ label, members, unreachable }: Part): Markup {
  const heading = html`<th scope="row">${label}${unreachable && toned('bad', ' could not be read')}</th>`;
  if (unreachable && members.length === 0) {
    const span = 2 + sumBy(ASPECTS, ({ classes }) => classes.length);
    return html`<tr>${heading}<td colspan="${span}" class="words">Nothing is known of its instances.</td></tr>`;
  }
  const cells = ASPECTS.flatMap(({ key, classes }) =>
    classes.map(
      ([value, tone], index) =>
        html`<td${edge(index)}>${count(members.filter((member) => member[key] === value).length, tone)}</td>`,
    ),
  );
  const open = sumBy(members, (member) => member.open.length);
  return html`<tr>${heading}<td>${count(members.length)}</td><td>${count(open, 'warn')}</td>${cells}</tr>\n`;
}

function table(kind: string, parts: Part[]): Markup {
  const titles = ASPECTS.map(
    ({ title, classes }) => html`<th colspan="${classes.length}" class="edge words">${title}</th>`,
  );
  const headings = ASPECTS.flatMap(({ classes }) =>
    classes.map(([value], index) => html`<th scope="col"${edge(index)}>${value}</th>`),
  );
  const ordered = parts.toSorted((a, b) => a.label.localeCompare(b.label, 'en'));
  return scrolling(
    `Counts by ${kind.toLowerCase()}`,
    html`<table class="counts"><thead><tr><th rowspan="2" scope="col" class="words">${kind}</th><th rowspan="2" scope="col">Instances</th><th rowspan="2" scope="col">Open<br>findings</th>${titles}</tr>
<tr>${headings}</tr></thead><tbody>${ordered.map(row)}</tbody></table>`,
  );
}

/** In a map, because a team may be called `constructor`. */
function split(standings: Standing[], key: 'account' | 'team'): Map<string | undefined, Standing[]> {
  const parts = new Map<string | undefined, Standing[]>();
  for (const standing of standings) {
    const members = parts.get(standing.instance[key]) ?? [];
    members.push(standing);
    parts.set(standing.instance[key], members);
  }
  return parts;
}

function byAccount({ accounts = [] }: Fleet, standings: Standing[]): Part[] {
  const parts = split(standings, 'account');
  for (const { id } of accounts) if (!parts.has(id)) parts.set(id, []);
  return [...parts].map(([id, members]) => {
    const { name = members[0]?.instance.accountName, problem } =
      accounts.find((each) => each.id === id) ?? {};
    const label = id ? describeAccount({ id, name }) : 'The scanned account';
    return { label, members, unreachable: problem !== undefined };
  });
}

export function breakdownSection(fleet: Fleet, standings: Standing[]): Markup {
  const teams = [...split(standings, 'team')].map(([team, members]) => ({
    label: team ?? '(no team)',
    members,
  }));
  const hasTeams = standings.some(({ instance }) => instance.team);
  return section(
    'breakdown',
    'By account and team',
    table('Account', byAccount(fleet, standings)),
    hasTeams && table('Team', teams),
    note(
      '"Unchanged" was not compared with code. "Drifted" includes what is accepted or snoozed. A boot that was ignored, interrupted or overdue counts as failed. An image is unknown where no desired image is set.',
      !hasTeams && " No instance has a team: teams come from a deployment's config.",
    ),
  );
}
