import { CharBase, JS, visitAst } from 'refa';

/*
 * A pattern as an automaton with a state for each character that it reads, so that two paths for one text are
 * two attempts of a backtracking engine. A set of characters is a bit mask. Its lowest bit is the edge of the text.
 */
const EDGE = 1n;
const ANY = -1n;

/** A repeat of one character up to this often counts as a constant. */
const SHORT = 8;

/** A step that reads nothing. `before` and `after` limit the characters around it; an `unsure` one may fail anyway. */
const link = (from, to, guard = {}) => from.links.push({ to, before: ANY, after: ANY, ...guard });
const newNode = (reads = undefined) => ({ reads, links: [], steps: [], exits: [] });

function characterMasks(expression) {
  const sets = [];
  visitAst(expression, { onCharacterClassEnter: ({ characters }) => sets.push(characters) });
  const base = new CharBase(sets);
  const maskOf = (set) => base.split(set).reduce((mask, index) => mask | (4n << BigInt(index)), 0n);
  // The second bit stands for the characters that the pattern never names.
  const coversAll = sets.length > 0 && sets[0].union(...sets).isAll;
  return { maskOf, all: (4n << BigInt(base.sets.length)) - (coversAll ? 4n : 2n) };
}

/**
 * `search` tries every offset, and takes a bounded repeat for the constant that it is.
 * `attempt` tries one offset, and takes long bounded repeats for endless, since four `\S{1,200}` in a row take seconds.
 */
export function toStates({ source, flags }, view) {
  const { expression } = JS.Parser.fromLiteral({ source, flags: flags.replace(/[dgy]/g, '') }).parse({
    backreferences: 'unknown',
    simplify: false,
  });
  const { maskOf, all } = characterMasks(expression);
  const states = [];

  function read(from, mask) {
    const state = newNode(mask);
    states.push(state);
    link(from, state);
    return state;
  }

  function repeat(from, node) {
    const only = node.alternatives.length === 1 && node.alternatives[0].elements;
    const isLong = node.max > node.min && node.max > (isOneCharacter(only) ? SHORT : 2);
    const isEndless = node.max === Infinity || (isLong && view === 'attempt');
    let at = from;
    const required = Math.min(node.min, 3);
    for (let count = isEndless ? 1 : 0; count < required; count++) at = choose(at, node);
    const end = newNode();
    if (isEndless) {
      const loop = newNode();
      link(at, loop);
      const last = choose(loop, node);
      link(last, loop);
      link(last, end);
      if (required === 0) link(at, end);
      return end;
    }
    for (let count = 0; count < Math.min(node.max - node.min, 3); count++) {
      link(at, end);
      at = choose(at, node);
    }
    link(at, end);
    return end;
  }

  function lookAround(from, node) {
    const end = newNode();
    const options = node.alternatives.map(({ elements }) => elements);
    if (options.every(isOneCharacter)) {
      const mask = options.reduce((union, [{ characters }]) => union | maskOf(characters), 0n);
      link(from, end, { [node.kind === 'ahead' ? 'after' : 'before']: node.negate ? ~mask : mask });
      return end;
    }
    // Its body is a dead end: the engine pays for it, and then goes on from where it was.
    choose(from, node);
    link(from, end, { unsure: true });
    return end;
  }

  function add(from, node) {
    if (node.type === 'CharacterClass') return read(from, maskOf(node.characters));
    if (node.type === 'Quantifier') return repeat(from, node);
    if (node.type === 'Assertion') return lookAround(from, node);
    if (node.type === 'Alternation') return choose(from, node);
    // A backreference: any text, which may not match.
    const any = read(from, all);
    const end = newNode();
    link(any, any);
    link(any, end, { unsure: true });
    return end;
  }

  function choose(from, { alternatives }) {
    const end = newNode();
    for (const { elements } of alternatives) link(elements.reduce(add, from), end);
    return end;
  }

  const start = newNode(all | EDGE);
  states.push(start);
  const skipped = view === 'search' && !flags.includes('y') ? read(start, all) : undefined;
  const first = newNode();
  link(start, first);
  if (skipped) for (const to of [skipped, first]) link(skipped, to);
  const accept = choose(first, expression);
  for (const state of states) followLinks(state, accept);
  markCertain(states, all | EDGE);
  return states;
}

const isOneCharacter = (elements) => elements.length === 1 && elements[0].type === 'CharacterClass';

/** Fills in the `steps` of a state to the next ones, and its `exits` to a match. */
function followLinks(state, accept) {
  function follow(node, guard, path) {
    if (node === accept) state.exits.push(guard);
    for (const { to, before, after, unsure } of node.links) {
      const next = {
        before: guard.before & before,
        after: guard.after & after,
        unsure: guard.unsure || unsure,
      };
      if (to.reads !== undefined) next.after &= to.reads;
      if (!next.before || !next.after || path.includes(to)) continue;
      if (to.reads === undefined) follow(to, next, [...path, to]);
      else state.steps.push({ ...next, to });
    }
  }
  follow(state, { before: state.reads, after: ANY }, []);
}

/** Marks the states from which the match succeeds whatever follows, so that the engine never backs out of them. */
function markCertain(states, everything) {
  for (const state of states) state.certain = true;
  for (let changed = true; changed; ) {
    changed = false;
    for (const state of states.filter(({ certain }) => certain)) {
      const ways = [...state.exits, ...state.steps.filter(({ to }) => to.certain)];
      const covered = ways
        .filter(({ before, unsure }) => before === state.reads && !unsure)
        .reduce((union, { after }) => union | after, 0n);
      state.certain = (covered & everything) === everything;
      changed ||= !state.certain;
    }
  }
}
