import { toStates } from './automaton.ts';

/*
 * The two tests of Weber and Seidl for the ambiguity of an automaton, on which ReDoS checkers rest. They count
 * only loops from which the match can still fail.
 */

const canFail = (state) => !state.certain;
const anyState = () => true;

function reachable(from, allowed) {
  const found = new Set(from.steps.map(({ to }) => to).filter(allowed));
  for (const state of found) for (const { to } of state.steps) if (allowed(to)) found.add(to);
  return found;
}

/** For each state that lies on a loop, the states that share one with it. */
function loops(states, allowed) {
  const reach = new Map(states.filter(allowed).map((state) => [state, reachable(state, allowed)]));
  const looping = [...reach].filter(([state, found]) => found.has(state));
  return new Map(
    looping.map(([state, found]) => [
      state,
      new Set([...found].filter((other) => reach.get(other).has(state))),
    ]),
  );
}

/** The ways in which several paths, each kept within its own states, can read one more character together. */
function jointSteps(from, within) {
  return from.reduce(
    (joints, state, index) =>
      joints.flatMap(({ steps, before, after }) =>
        state.steps
          .filter((step) => within[index].has(step.to) && step.before & before && step.after & after)
          .map((step) => ({
            steps: [...steps, step],
            before: step.before & before,
            after: step.after & after,
          })),
      ),
    [{ steps: [], before: -1n, after: -1n }],
  );
}

/** Whether one text leads these paths to `goal`. With `mustPart`, two of them have to differ on the way. */
function canWalk(states, { from, goal, within, mustPart = false }) {
  const keyOf = (at, parted) => `${at.map((state) => states.indexOf(state))} ${parted}`;
  const seen = new Map([['', { at: from, parted: !mustPart }]]);
  for (const { at, parted } of seen.values()) {
    for (const { steps } of jointSteps(at, within)) {
      const next = { at: steps.map(({ to }) => to), parted: parted || steps[0] !== steps[1] };
      if (!seen.has(keyOf(next.at, next.parted))) seen.set(keyOf(next.at, next.parted), next);
    }
    if (seen.has(keyOf(goal, true))) return true;
  }
  return false;
}

function growth(states) {
  const failing = [...loops(states, canFail)];
  // One text goes round a loop in two ways.
  const isExponential = failing.some(([state, loop]) =>
    canWalk(states, { from: [state, state], goal: [state, state], within: [loop, loop], mustPart: true }),
  );
  if (isExponential) return 'exponential';
  // One text goes round a loop, leads from it to a second loop, and goes round that too.
  const isPolynomial = [...loops(states, anyState)].some(([first, firstLoop]) => {
    const onward = reachable(first, anyState);
    return failing.some(
      ([second, secondLoop]) =>
        first !== second &&
        onward.has(second) &&
        canWalk(states, {
          from: [first, first, second],
          goal: [first, second, second],
          within: [firstLoop, onward, secondLoop],
        }),
    );
  });
  return isPolynomial ? 'polynomial' : undefined;
}

/** How the pattern's time grows with the text, if it is not linear. */
export function backtracking(pattern) {
  if (!/[*+{]/.test(pattern.source)) return undefined;
  const inOneAttempt = growth(toStates(pattern, 'attempt'));
  if (inOneAttempt) return `${inOneAttempt} in one attempt`;
  const inSearch = growth(toStates(pattern, 'search'));
  return inSearch && `${inSearch} in a search`;
}
