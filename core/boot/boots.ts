import { type BootEvent, STAGES } from './events.ts';

type EventOf<Kind> = BootEvent & { kind: Kind };

/** The events of one boot, from a console or log that may hold several. */
export class Boot {
  readonly events: BootEvent[] = [];
  readonly stages = new Map<string, EventOf<'stage'>>();
  /** The machine started again after it. */
  wasRestarted = false;
  /** The output shows that the machine had been up before. */
  followsRestart = false;
  /** When its kernel started, or NaN. */
  bootedAt = Number.NaN;
  private readonly firstOfKind = new Map<BootEvent['kind'], BootEvent>();

  add(event: BootEvent): void {
    this.events.push(event);
    if (!this.firstOfKind.has(event.kind)) this.firstOfKind.set(event.kind, event);
    if (event.kind === 'stage') this.stages.set(event.stage, event);
    if ('bootedAt' in event && Number.isNaN(this.bootedAt)) this.bootedAt = event.bootedAt;
  }

  first(kind: BootEvent['kind']): BootEvent | undefined {
    return this.firstOfKind.get(kind);
  }

  has(...kinds: BootEvent['kind'][]): boolean {
    return kinds.some((kind) => this.firstOfKind.has(kind));
  }

  all<Kind extends BootEvent['kind']>(kind: Kind): EventOf<Kind>[] {
    return this.events.filter((event): event is EventOf<Kind> => event.kind === kind);
  }

  get hasEnded(): boolean {
    return this.has('finished', 'final-stage-ended', 'signal');
  }
}

/** How far the lines of one boot disagree about its start: dates are in whole seconds, and clocks get set. */
const CLOCK_TOLERANCE_MS = 5000;
/** The logger of older versions writes local time. */
const TIME_ZONE_TOLERANCE_MS = 15 * 3600 * 1000;

/** True for cloud-init's words in a script's output, as when it prints a log that came with the image. */
function isQuoted(event: BootEvent, boot: Boot): boolean {
  const finalStage = boot.stages.get('modules:final');
  if (!finalStage || boot.hasEnded) return false;
  if (event.kind === 'stage') return event.time < boot.bootedAt;
  if (event.kind === 'finished')
    return event.version !== finalStage.version || event.time < finalStage.time - CLOCK_TOLERANCE_MS;
  return (event.loggedAt ?? Number.NaN) < boot.bootedAt - TIME_ZONE_TOLERANCE_MS;
}

function startsAnotherBoot(event: EventOf<'stage'>, boot: Boot): boolean {
  // A script may run a `modules` stage itself. After the end, that is a person's rerun.
  if (event.stage.startsWith('modules')) return boot.stages.has(event.stage) && boot.hasEnded;
  if (boot.stages.has(event.stage)) return true;
  const isPastStage =
    STAGES.slice(STAGES.indexOf(event.stage)).some((stage) => boot.stages.has(stage)) ||
    boot.hasEnded ||
    boot.has('host-keys-shown', 'module-started');
  const isOutOfOrder = Math.abs(event.bootedAt - boot.bootedAt) <= CLOCK_TOLERANCE_MS;
  return isPastStage && !isOutOfOrder;
}

/** The boots in which the agent wrote something, oldest first. */
export function splitBoots(events: BootEvent[], isLog: boolean): Boot[] {
  let boot = new Boot();
  const boots = [boot];
  // A script that runs `dmesg` prints the kernel's first line too, so in mid-boot that needs a stage to confirm it.
  let kernelStarted = false;
  const restart = () => {
    kernelStarted = false;
    boot.wasRestarted = true;
    boot = new Boot();
    boot.followsRestart = true;
    boots.push(boot);
  };
  for (const event of events) {
    switch (event.kind) {
      case 'restarting':
        restart();
        break;
      case 'kernel-started':
        if (boot.hasEnded || boot.has('killing-all')) restart();
        else kernelStarted = boot.stages.has('modules:final');
        break;
      case 'stage':
        if (boot.stages.get(event.stage)?.text === event.text) break;
        if (!isLog && !kernelStarted && isQuoted(event, boot)) break;
        if (startsAnotherBoot(event, boot)) restart();
        if (!boot.stages.has(event.stage)) boot.add(event);
        break;
      default:
        if (isLog || !isQuoted(event, boot)) boot.add(event);
    }
  }
  return boots.filter(({ events }) => events.some(({ kind }) => kind !== 'killing-all'));
}
